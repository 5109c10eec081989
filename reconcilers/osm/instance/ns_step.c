#include "reconcilers/osm/instance/ns_step.h"

#include "base/buf.h"
#include "base/log.h"
#include "base/text.h"
#include "reconcilers/osm/helm/encoding.h"
#include "reconcilers/osm/helm/values.h"
#include "reconcilers/osm/instance/history.h"
#include "reconcilers/osm/instance/kdu_upgrade.h"
#include "reconcilers/osm/instance/layout.h"
#include "reconcilers/osm/instance/ns_create.h"
#include "reconcilers/osm/instance/ns_request.h"
#include "reconcilers/osm/instance/params.h"

#define LIST_SHOWN_MAX 600
/* The pause doubles from one try to the next, so these take about as long as OSM lets Helm work. */
#define BUSY_PAUSE_FIRST (2 * SECONDS)
#define BUSY_TRIES_MAX 10

typedef struct {
    const NsIntent *intent;
    const NsFacts *facts;
    NsStep *step;
    bool is_known, is_marked; /* by the caller's `known_id`, and by the caller's mark */
    const char *other_owner;  /* its owner in OSM, or "" if the caller's or nobody's */
} Decision;

void ns_step_done(NsStep *step)
{
    free(step->message);
    json_decref(step->request);
    json_decref(step->changes);
    json_decref(step->kept);
    json_decref(step->warnings);
}

/* Sets the step, and returns true, as each check below does when it has set the step. */
PRINTF(4, 5)
static bool decide(const Decision *d, NsAction action, const char *reason, const char *pattern, ...)
{
    replace_string(&d->step->message, FORMAT_ARGUMENTS(pattern));
    d->step->action = action;
    d->step->reason = reason;
    return true;
}

static void warn(const Decision *d, const char *what, const json_t *list, const char *path)
{
    AUTO(char) *names = json_join(list, path, LIST_SHOWN_MAX);
    if (json_array_size(list))
        json_array_append_new(d->step->warnings, json_sprintf("%s: %s", what, names));
}

/* Whether the failed operation is no newer than the retry marker. */
static bool may_retry(const Decision *d, const json_t *failure)
{
    bool passed = false;
    JSON_EACH(operation, d->facts->operations) {
        passed = passed || operation == failure;
        if (streq(ns_id(operation), text_or(d->intent->retry_marker, "")))
            return passed;
    }
    return false;
}

/* Makes the request to create the instance; or else decides why there is none. */
static bool cannot_create(const Decision *d)
{
    Error error;
    const NsDesired *desired = d->intent->desired;
    if (!d->facts->nsd)
        return decide(d, NS_WAIT, "WaitingForPackage", "waiting for the nsd %s", desired->nsd);
    if (ns_request_make(desired, d->facts, d->intent->owner.name, &d->step->request, &error) == 0)
        return false;
    if (error.code == ERROR_NOT_FOUND)
        return decide(d, NS_WAIT, "WaitingForVim", "%s", error.message);
    return decide(d, NS_STALL, "InvalidSpec", "%s", error.message);
}

static bool has_our_mark(const Decision *d, const json_t *instance)
{
    AUTO(char) *mark = owner_mark_of(instance);
    return owner_has_mark(&d->intent->owner, mark);
}

/* One that an earlier try has left, or that a writer with the same mark has just made. */
static const json_t *find_own_undeployed(const Decision *d)
{
    JSON_EACH(record, d->facts->undeployed) {
        AUTO(char) *mark = owner_mark_of(record);
        if (owner_has_mark(&d->intent->owner, mark) || owner_takes_over(&d->intent->owner, mark))
            return record;
    }
    return NULL;
}

static bool has_foreign_undeployed(const Decision *d)
{
    const json_t *record = json_array_get(d->facts->undeployed, 0);
    if (!record || d->step->undeployed)
        return false;
    AUTO(char) *mark = owner_mark_of(record);
    AUTO(char) *whose = owner_explain_foreign(&d->intent->owner, mark);
    return decide(d, NS_STALL, "OwnedElsewhere", "in OSM the undeployed instance %s %s",
                  ns_id(record), whose);
}

static void decide_without_instance(const Decision *d)
{
    const json_t *same_name = d->facts->same_name;
    bool is_relevant = d->intent->desired;
    JSON_EACH(instance, same_name)
        is_relevant = is_relevant || has_our_mark(d, instance);

    AUTO(char) *ids = json_join(same_name, "_id", LIST_SHOWN_MAX);
    if (json_array_size(same_name) > 1 && is_relevant)
        decide(d, NS_STALL, "Ambiguous", "OSM has several instances of this name: %s", ids);
    else if (!d->intent->desired)
        decide(d, NS_NONE, "Terminated", "the instance is gone");
    else if (!has_foreign_undeployed(d) && !cannot_create(d))
        decide(d, NS_CREATE, "Requested", "creating an instance of %s at %s",
               d->intent->desired->nsd, d->intent->desired->vim);
}

static bool is_busy(const Decision *d)
{
    d->step->running = ns_running(d->facts, d->intent->wall);
    if (!d->step->running)
        return false;
    AUTO(char) *text = history_describe(d->step->running, d->facts->instance);
    return decide(d, NS_FOLLOW, "Running", "%s", text);
}

static void decide_removal(const Decision *d, const char *message)
{
    const json_t *newest = ns_newest(d->facts);
    if (is_busy(d))
        return;
    AUTO(char) *text = history_describe(newest, NULL);
    if (streq(history_type(newest), "terminate") && !history_succeeded(newest) &&
        !may_retry(d, newest))
        decide(d, NS_STALL, "TerminateFailed", "%s", text);
    else
        decide(d, NS_REMOVE, "Requested", "%s", message);
}

static bool is_foreign(const Decision *d)
{
    const char *other = d->other_owner;
    if (d->step->owns || !*other || owner_takes_over(&d->intent->owner, other))
        return false;
    AUTO(char) *foreign = owner_explain_foreign(&d->intent->owner, other);
    return decide(d, NS_STALL, "OwnedElsewhere", "in OSM the instance %s %s",
                  ns_id(d->facts->instance), foreign);
}

/* An instance is removed only if the request for its replacement can be made. */
static bool is_replaced(const Decision *d, bool wanted, const char *message)
{
    if (wanted && !cannot_create(d)) {
        d->step->owns = true;
        decide_removal(d, message);
    }
    return wanted;
}

/* An instance that only shares the name is not adopted, so deleting the resource cannot end it. */
static bool cannot_change(const Decision *d)
{
    Error error;
    AUTO(json_t) *extras = d->is_marked ? NULL : json_array();
    if (ns_request_compare(d->intent->desired, d->facts, extras, &error) < 0)
        return decide(d, NS_STALL, NS_CANNOT_CHANGE, "%s", error.message);
    warn(d, "it was created with more config than is given", extras, NULL);
    d->step->owns = true;
    return false;
}

static bool is_unfit(const Decision *d)
{
    Error error;
    const json_t *instance = d->facts->instance;
    const char *state = json_text_at(instance, "nsState");
    AUTO(json_t) *layout = layout_of_records(d->facts->functions);
    AUTO(json_t) *usage = params_usage(d->facts->nsd, d->facts->vnfds);

    if (streq(state, "BROKEN"))
        return decide(d, NS_STALL, NS_BROKEN, "the instance is broken: %s",
                      text_or(json_text_at(instance, "errorDetail"),
                              json_text_at(instance, "detailed-status")));
    if (list_contains("BUILDING,TERMINATING", state))
        return decide(d, NS_WAIT, NS_BROKEN, "the instance is %s, but no operation runs", state);
    if (layout_check(layout, d->intent->desired, &error) < 0 ||
        params_check_used(usage, d->intent->desired, &error) < 0)
        return decide(d, NS_STALL, "InvalidSpec", "%s", error.message);
    return false;
}

/* OSM calls an instance DEGRADED when a charm reports trouble. After a failed scaling step or
 * healing it stays READY, and only the other two fields tell. */
static void decide_health(const Decision *d, const json_t *scaled)
{
    static const char *const fields[] = {"operational-status", "config-status"};
    const json_t *instance = d->facts->instance;
    const char *state = text_or(json_text_at(instance, "nsState"), "in no known state");
    const char *cause = json_text_at(instance, "errorDescription");
    AUTO(json_t) *outdated = ns_outdated_packages(d->facts);
    AUTO(char) *packages = json_join(outdated, NULL, LIST_SHOWN_MAX);
    AUTO(char) *counts = json_join(scaled, NULL, LIST_SHOWN_MAX);

    decide(d, NS_NONE, "Running", "the instance is %s%s%s%s%s", state,
           *packages ? ", at an older revision of " : "", packages,
           *counts ? "; scaling has set " : "", counts);
    for (size_t i = 0; i < COUNT(fields); i++)
        if (streq(json_text_at(instance, fields[i]), "failed"))
            decide(d, NS_WAIT, "Degraded", "the instance's %s is failed: %s", fields[i],
                   json_text_at(instance, "detailed-status"));
    if (!streq(state, "READY"))
        decide(d, NS_WAIT, "Degraded", "the instance is %s%s%s", state, *cause ? ": " : "", cause);
}

/* After a cancelled operation Helm works on, and turns others away until it is done. */
static bool waits_for_helm(const Decision *d, const Release *release)
{
    double ended = json_number_value(json_at(release->failure, "statusEnteredTime")) * SECONDS;
    double age = (double)d->intent->wall - ended;
    double pause = (double)(BUSY_PAUSE_FIRST << (release->failures - 1));
    return -pause < age && age < pause &&
           decide(d, NS_PAUSE, "HelmBusy", "waiting for Helm to end an earlier operation");
}

/* Whether something keeps an upgrade from being sent. */
static bool is_held(const Decision *d, const KduUpgrade *upgrade)
{
    const Release *release = &upgrade->release;
    if (upgrade->obstacle)
        return decide(d, NS_STALL, upgrade->obstacle, "%s", upgrade->obstacle_message);
    if (upgrade->only_resends && d->intent->resend_needs_request)
        return decide(d, NS_STALL, NS_MISREAD, "Helm took text for a number or a boolean in %s",
                      upgrade->summary);
    if (!release->failure || may_retry(d, release->failure))
        return false;
    if (history_found_helm_busy(release->failure) && release->failures < BUSY_TRIES_MAX)
        return waits_for_helm(d, release);

    AUTO(json_t) *failed = history_params(release->failure);
    AUTO(json_t) *wanted = helm_values_decode(json_at(upgrade->request, "primitive_params"));
    AUTO(char) *text = history_describe(release->failure, NULL);
    return values_equal(wanted, failed) && decide(d, NS_STALL, "UpgradeFailed", "%s", text);
}

/* Every KDU is looked at, since one that has left the spec loses its values. They are upgraded one
 * at a time, and one that is held does not hold the others. */
static void decide_values(const Decision *d)
{
    NsStep *step = d->step;
    AUTO(Buf) summaries = buf_make(BUF_UNLIMITED);
    AUTO(json_t) *scaled = json_array();
    bool held = false;
    step->kept = json_array();
    JSON_EACH(function, d->facts->functions) {
        JSON_EACH(kdur, json_at(function, "kdur")) {
            AUTO(KduUpgrade) upgrade =
                kdu_upgrade_plan(&(KduTarget){d->intent->desired, d->facts, function, kdur,
                                              !d->is_marked, d->is_known ? d->intent->kept : NULL});
            json_array_extend(step->changes, upgrade.changes);
            json_array_extend(step->kept, upgrade.kept);
            json_array_extend(scaled, upgrade.scaled);
            if (upgrade.request && is_held(d, &upgrade)) {
                held = true;
            } else if (upgrade.request) {
                buf_printf(&summaries, "%s%s", step->request ? "; then " : "", upgrade.summary);
                step->request = step->request ?: TAKE(upgrade.request);
            }
        }
    }

    warn(d, "it keeps values that are not given", step->kept, NULL);
    if (step->request)
        decide(d, NS_UPGRADE, "Requested", "upgrading %s", buf_text(&summaries));
    else if (!held)
        decide_health(d, scaled);
}

static void decide_with_instance(const Decision *d)
{
    const json_t *instance = d->facts->instance;
    bool asked = streq(ns_id(instance), text_or(d->intent->recreate_id, ""));
    bool idle = streq(json_text_at(instance, "_admin.nsState"), "NOT_INSTANTIATED") &&
                !streq(json_text_at(instance, "nsState"), "BROKEN");
    if (json_array_size(d->facts->same_name) > 1)
        warn(d, "OSM has several instances of this name", d->facts->same_name, "_id");

    if (is_foreign(d) || is_replaced(d, asked, "removing the instance, to create it again") ||
        (d->step->owns && is_busy(d)) || cannot_change(d) || is_busy(d) ||
        is_replaced(d, idle, "removing the record of an instance that is not deployed") ||
        is_unfit(d))
        return;
    decide_values(d);
}

NsStep ns_step_next(const NsIntent *intent, const NsFacts *facts)
{
    const json_t *instance = facts->instance;
    NsStep step = {.changes = json_array(), .warnings = json_array()};
    Decision d = {intent, facts, &step};
    d.is_known = instance && streq(ns_id(instance), text_or(intent->known_id, ""));
    d.is_marked = has_our_mark(&d, instance);
    AUTO(char) *holder = facts->new_owner ? xstrdup(facts->new_owner) : owner_mark_of(instance);
    d.other_owner = owner_has_mark(&intent->owner, holder) ? "" : holder;
    bool was_taken = facts->new_owner && *d.other_owner;
    step.owns = (d.is_known || d.is_marked) && !was_taken;

    step.undeployed = find_own_undeployed(&d);
    if (!instance || (!intent->desired && !step.owns))
        decide_without_instance(&d);
    else if (!intent->desired)
        decide_removal(&d, "removing the instance");
    else
        decide_with_instance(&d);
    step.takes_over = intent->desired && step.owns &&
                      (*d.other_owner || owner_takes_over(&intent->owner, holder));
    if (step.owns && !step.takes_over && !owner_writes(&intent->owner, holder))
        step.claim = intent->owner.name;
    return step;
}

const char *ns_step_type(const NsStep *step)
{
    switch (step->action) {
    case NS_CREATE:
        return "instantiate";
    case NS_UPGRADE:
        return "upgrade";
    case NS_REMOVE:
        return "terminate";
    case NS_NONE:
    case NS_FOLLOW:
    case NS_PAUSE:
    case NS_WAIT:
    case NS_STALL:
        break;
    }
    return NULL;
}

int ns_step_perform(const NsStep *step, const NsFacts *facts, Nbi *nbi, json_t **ret, Error *error)
{
    /* Two owners may both have adopted it. The first to change it keeps it, if OSM lets this user
     * write to the NSD. */
    Error problem;
    if (step->action == NS_UPGRADE && step->claim &&
        ns_set_new_owner(nbi, facts->instance, step->claim, &problem) < 0)
        log_debug("an instance stays unclaimed", "owner", step->claim, "error", problem.message);

    switch (step->action) {
    case NS_CREATE:
        return ns_create(nbi, step->request, ret, error);
    case NS_UPGRADE:
        return ns_act(nbi, facts->instance, step->request, ret, error);
    case NS_REMOVE:
        return ns_remove(nbi, facts->instance, ret, error);
    case NS_NONE:
    case NS_FOLLOW:
    case NS_PAUSE:
    case NS_WAIT:
    case NS_STALL:
        break;
    }
    return fail(error, ERROR_INVALID, "there is no request to send for: %s", step->message);
}
