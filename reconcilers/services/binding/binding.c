/* ServiceBinding: decides which action is due, and delivers the credentials.
 *
 *     bind -> deliver -> [rotate -> deliver -> the workload rolls -> revoke]… -> unbind
 *
 * Beyond what drivers/job.h lists, its resolved spec has:
 *
 *     serial, issuedAt   these change with the credentials
 *     request            the spec's parameters and parametersFrom
 *     rotateRequest      the annotation's value at the time
 *     updateID           see refresh.h
 *     serviceName        the offering's name in its catalog
 */

#include "base/random.h"
#include "base/text.h"
#include "controller/runtime/finalizer.h"
#include "reconcilers/services/binding/entries.h"
#include "reconcilers/services/binding/parent.h"
#include "reconcilers/services/binding/refresh.h"
#include "reconcilers/services/binding/secret.h"
#include "reconcilers/services/binding/summary.h"
#include "reconcilers/services/binding/users.h"
#include "reconcilers/services/binding/workload.h"
#include "reconcilers/services/family.h"
#include "reconcilers/services/parameter_secrets.h"
#include "reconcilers/services/platform.h"
#include "reconcilers/services/run.h"

#define ROTATE_AT_ANNOTATION "lastop.dev/rotate-at"
/* For credentials whose users are not known. */
#define DEFAULT_REVOKE_AFTER (10 * MINUTES)
/* However soon a broker wants them renewed. */
#define AGE_MIN (10 * SECONDS)
/* Failed revokes that rotation may leave behind. A record has only so much room. */
#define OVERDUE_MAX 8
/* While a revoke waits for a pod to end. */
#define POD_POLL_INTERVAL (5 * SECONDS)

/* What a run has found out about a binding that has credentials. */
typedef struct {
    ParameterCheck *parameters;
    RefreshFailure refresh;
    bool rolled; /* its workload, if any */
} Findings;

void bindings_install(Manager *manager, Controller *instances, Controller *bindings)
{
    summary_install(manager, instances);
    refresh_install(manager, bindings);
    users_install(manager);
    manager_watch(manager, &BINDING_SECRET);
    workloads_watch(manager);
}

static int ended(const Job *job, const Report *report, Record *record)
{
    Reconcile *r = job->r;
    if (job->action == ACTION_BIND && report->state == REPORT_SUCCEEDED) {
        json_put_text(record->data, "pending.serial", random_uuid().text);
        json_put_text(record->data, "pending.issuedAt", time_text(clock_wall()).text);
        json_put(record->data, "pending.shared", job->outputs.shared ? json_true() : NULL);
        json_put(record->data, "pending.needsUnbind",
                 job->outputs.needs_unbind ? json_true() : NULL);
    }

    /* A bundle's state is in the instance's record. Other bindings' pods may be writing to it, so
     * only the keys that this one changed go there. */
    AUTO(json_t) *changed = json_object();
    JSON_EACH_MEMBER(key, value, job->outputs.saved_state)
        if (!json_equal(value, json_object_get(json_at(record->data, "instance.state"), key)))
            json_object_set(changed, key, value);
    if (json_object_size(changed) == 0)
        return 0;

    AUTO(json_t) *instance = parent_get(r);
    AUTO(Record) theirs = {0};
    if (parent_read(r, record, instance, &theirs) < 0)
        return -1;
    if (!theirs.secret)
        return 0;
    record_add_state(&theirs, changed);
    return record_save(r, &theirs);
}

static void show(Reconcile *r, const Record *record)
{
    json_t *status = r->status.draft;
    const json_t *applied = json_at(record->data, "applied");
    json_put(status, "bound", json_boolean(applied));
    json_put_text(status, "lastHandledRotateAt", json_text_at(record->data, "rotateRequest"));
    parameter_secrets_show(r, record);

    json_put(status, "credentials", NULL);
    json_put_text(status, "credentials.id", json_text_at(applied, "id"));
    json_put_text(status, "credentials.issuedAt", json_text_at(applied, "issuedAt"));
    json_put_text(status, "credentials.renewAt", json_text_at(applied, "renewAt"));
    json_put(status, "credentials.shared", json_deep_copy(json_at(applied, "shared")));
    json_put_text(status, "credentials.updateID", json_text_at(applied, "updateID"));
    json_put_text(status, "credentials.retiringID", json_text_at(record->data, "retired.id"));

    AUTO(json_t) *overdue = json_array();
    JSON_EACH(resolved, json_at(record->data, "overdue"))
        json_array_append(overdue, json_at(resolved, "id"));
    if (json_array_size(overdue) > 0)
        json_put(status, "credentials.overdueIDs", TAKE(overdue));
}

static bool asks_to_rotate(const Reconcile *r, const char *handled)
{
    const char *request = annotation_of(r->object, ROTATE_AT_ANNOTATION);
    return *request && !streq(request, handled);
}

static bool has_new_rotate_request(const Reconcile *r)
{
    return asks_to_rotate(r, json_text_at(r->status.draft, "lastHandledRotateAt"));
}

static Usec until_too_old(const Reconcile *r)
{
    Usec issued = json_time_at(r->status.draft, "credentials.issuedAt", 0), max_age = 0;
    Usec due = MAX(json_time_at(r->status.draft, "credentials.renewAt", NEVER), issued + AGE_MIN);
    if (duration_parse(json_text_at(r->spec, "rotation.maxAge"), &max_age))
        due = MIN(due, issued + max_age);
    return due == NEVER ? NEVER : due - clock_wall();
}

static json_t *request_in(const json_t *spec)
{
    return json_pack("{sO* sO*}", "parameters", json_at(spec, "parameters"), "parametersFrom",
                     json_at(spec, "parametersFrom"));
}

static bool spec_has_changed(const Reconcile *r, const Record *record)
{
    AUTO(json_t) *request = request_in(r->spec);
    return !json_equal(request, json_at(record->data, "applied.request"));
}

/* Never for a binding that takes parameters from its own Secret, which would rotate for ever. */
static bool secret_has_changed(const Reconcile *r, const ParameterCheck *parameters)
{
    return parameters->changed && !parameter_check_blocks(parameters) &&
           !json_find(json_at(r->spec, "parametersFrom"), "secretKeyRef.name",
                      binding_secret_name(r));
}

static bool rotation_is_due(const Reconcile *r, const Record *record)
{
    const json_t *applied = json_at(record->data, "applied");
    return json_at(record->data, "pending") || until_too_old(r) <= 0 ||
           asks_to_rotate(r, json_text_at(applied, "rotateRequest")) || spec_has_changed(r, record);
}

/* Credentials that have leaked must be replaceable even while older ones cannot be revoked. */
static bool may_overtake_revoke(const Reconcile *r, const Record *record)
{
    return streq(operation_in(r->status.draft).type, "revoke") && !is_deleting(r->object) &&
           json_array_size(json_at(record->data, "overdue")) < OVERDUE_MAX;
}

static bool may_skip_mitigation(const Reconcile *r, const Record *record)
{
    return may_overtake_revoke(r, record) && rotation_is_due(r, record);
}

/* The credentials are yet to be delivered, or the next id is to be unbound. */
static bool has_more_to_do(UNUSED const Record *record)
{
    return true;
}

static const RunKind BINDING = {ended, show, may_skip_mitigation, has_more_to_do};

/* This asks only the caches. */
static bool is_settled(Reconcile *r)
{
    return is_ready(r->object) && !status_has_request(&r->status) && !has_new_rotate_request(r) &&
           !json_at(r->status.draft, "credentials.retiringID") && until_too_old(r) > 0 &&
           binding_secret_is_intact(r) && workload_is_intact(r) && !refresh_is_due(r) &&
           !parameter_secrets_are_polled(r);
}

/* Returns false, with an outcome, unless the instance is in a state to be bound. */
static bool may_bind(Reconcile *r, const json_t *instance, Outcome *ret)
{
    const char *name = parent_name(r), *reason = "WaitingForInstance";
    const json_t *status = json_at(instance, "status");
    Operation last = operation_in(status);

    if (!instance)
        *ret = outcome_waiting(r, reason, "waiting for ServiceInstance %s to be created", name);
    else if (is_deleting(instance))
        *ret = outcome_stalled(r, "InstanceDeleted", "ServiceInstance %s is being deleted", name);
    else if (!json_bool_at(status, "provisioned"))
        *ret = outcome_waiting(r, reason, "waiting for ServiceInstance %s to be provisioned", name);
    else if (last.running)
        *ret =
            outcome_waiting(r, reason, "waiting for the %s of ServiceInstance %s", last.type, name);
    else if (json_bool_at(status, "unusable"))
        *ret = outcome_waiting(r, reason, "waiting for an update to mend ServiceInstance %s", name);
    else
        return true;
    return false;
}

static Outcome refuse_secret(Reconcile *r)
{
    if (r->error.code != ERROR_EXISTS)
        return outcome_from_error(r, "CannotWriteSecret");
    return outcome_after(outcome_stalled(r, "SecretInUse", "%s", r->error.message),
                         recheck_soon(r));
}

static void identify(Reconcile *r, Record *record, json_t *resolved)
{
    const char *request = annotation_of(r->object, ROTATE_AT_ANNOTATION);
    json_put_text(resolved, "predecessor", json_text_at(record->data, "applied.id"));
    order_identify(r, record, resolved);
    json_put(resolved, "request", request_in(r->spec));
    json_put_text(resolved, "rotateRequest", request);
    json_put_text(record->data, "rotateRequest", request);
}

static Outcome bind_anew(Reconcile *r, Record *record, ParameterCheck *parameters)
{
    const char *type = json_at(record->data, "applied") ? "rotate" : "bind";
    if (run_is_suspended(r, type))
        return outcome_unchanged();

    AUTO(json_t) *instance = parent_get(r);
    Outcome outcome;
    if (!may_bind(r, instance, &outcome))
        return outcome;
    int found = parent_copy_resolved(r, record, instance);
    if (found < 0)
        return outcome_from_error(r, "RecordUnusable");
    if (!found)
        return outcome_stalled(r, "InstanceLost",
                               "ServiceInstance %s has been replaced, or has lost its record",
                               parent_name(r));

    /* Credentials that have leaked or will expire must be replaceable while a change is held. */
    Order *order = &parameters->order;
    if (parameters->held && !spec_has_changed(r, record))
        parameter_check_keep_applied(parameters, record);
    else if (parameter_check_blocks(parameters))
        return parameter_check_refuse(r, parameters);
    if (order_binding(r, record, instance, order) < 0)
        return order_refuse(r, order);
    if (binding_secret_check_name(r) < 0)
        return refuse_secret(r);
    if (finalizer_claim(r) < 0)
        return outcome_retry(r, "CannotClaim");

    identify(r, record, order->resolved);
    json_put_text(order->resolved, "updateID", refresh_update_id(instance));
    return run_apply(r, &BINDING, record, type, TAKE(order->resolved));
}

static Outcome unbind(Reconcile *r, Record *record, const char *type, const char *member)
{
    AUTO(json_t) *instance = parent_get(r);
    Operation theirs = operation_in(json_at(instance, "status"));
    if (theirs.running)
        return outcome_waiting(r, "WaitingForInstance", "waiting for the %s of ServiceInstance %s",
                               theirs.type, parent_name(r));
    if (parent_copy_resolved(r, record, instance) < 0)
        return outcome_from_error(r, "RecordUnusable");
    return run_remove(r, &BINDING, record, type, member);
}

/* Returns false, with an outcome, if something other than a rotation keeps it from being ready. */
static bool is_current(Reconcile *r, const Findings *findings, Outcome *ret)
{
    if (findings->refresh.error.code != ERROR_NONE)
        *ret = refresh_report(r, &findings->refresh);
    else if (parameter_check_blocks(findings->parameters))
        *ret = parameter_check_refuse(r, findings->parameters);
    else
        return true;
    return false;
}

static Outcome overlap_until(Reconcile *r, const Record *record, const Findings *findings, Usec due)
{
    Outcome outcome;
    if (!is_current(r, findings, &outcome))
        return outcome;
    if (spec_has_changed(r, record) || secret_has_changed(r, findings->parameters))
        return outcome_waiting(
            r, "WaitingForRevoke",
            "the parameters have changed, and the next rotation waits for the revoke at %s",
            time_text(due).text);
    return outcome_ready(r, "Rotated", "rotated; the old credentials stay valid until %s",
                         time_text(due).text);
}

static Outcome retire(Reconcile *r, Record *record, const Findings *findings)
{
    const json_t *workload = json_at(r->spec, "workload"),
                 *applied = json_at(record->data, "applied");
    if (!findings->rolled)
        return outcome_waiting(r, "WaitingForRollout",
                               "the old credentials stay valid until %s %s has rolled",
                               json_text_at(workload, "kind"), json_text_at(workload, "name"));

    Usec overlap = workload ? 0 : DEFAULT_REVOKE_AFTER;
    (void)duration_parse(json_text_at(r->spec, "rotation.revokeAfter"), &overlap);
    Usec due = json_time_at(applied, "issuedAt", 0) + overlap;
    if (due > clock_wall())
        return outcome_after(overlap_until(r, record, findings, due), due - clock_wall());
    if (run_is_suspended(r, "revoke"))
        return outcome_unchanged();

    AUTO(char) *user = NULL;
    if (users_find_pod(r, json_text_at(applied, "serial"), &user) < 0)
        return outcome_retry(r, "WaitingForRollout");
    if (user)
        return outcome_after(outcome_waiting(r, "WaitingForRollout",
                                             "the old credentials stay valid until %s has ended",
                                             user),
                             POD_POLL_INTERVAL);
    if (users_find_resource(r, json_at(record->data, "retired"), applied, &user) < 0)
        return outcome_retry(r, "CredentialsInUse");
    if (user)
        return outcome_after(
            outcome_waiting(r, "CredentialsInUse",
                            "the old credentials stay valid until %s has applied the new ones",
                            user),
            RECHECK);
    return unbind(r, record, "revoke", "retired");
}

static bool stays_failed(const Reconcile *r)
{
    return run_stays_failed(r) && (run_last_removes(r) || !has_new_rotate_request(r));
}

/* The credentials are in place. */
static Outcome rotate_if_due(Reconcile *r, Record *record, const Findings *findings)
{
    ParameterCheck *parameters = findings->parameters;
    bool failed = stays_failed(r) && !parameters->untried;
    bool due = rotation_is_due(r, record) || secret_has_changed(r, parameters);
    if (failed && may_overtake_revoke(r, record))
        return due ? bind_anew(r, record, parameters)
                   : outcome_after(outcome_of_operation(r), until_too_old(r));
    if (failed)
        return outcome_of_operation(r);
    if (json_at(record->data, "retired"))
        return retire(r, record, findings);

    if (json_bool_at(record->data, "applied.shared") &&
        (due || json_at(r->spec, "rotation.maxAge")))
        return outcome_stalled(r, "RotationRefused",
                               "these are the instance's own credentials, which a binding cannot "
                               "rotate; remove " ROTATE_AT_ANNOTATION " and spec.rotation.maxAge, "
                               "and leave the parameters as they were");
    if (due)
        return bind_anew(r, record, parameters);

    Operation last = operation_in(r->status.draft);
    Outcome outcome;
    if (is_current(r, findings, &outcome))
        outcome = last.state == OPERATION_SUCCEEDED && streq(last.type, "bind")
                      ? outcome_of_operation(r)
                      : outcome_ready(r, "Bound", "Secret %s has the credentials of %s",
                                      binding_secret_name(r),
                                      json_text_at(record->data, "applied.issuedAt"));
    return outcome_after(outcome, until_too_old(r));
}

/* The Secret and the workload stay as they are. Only other credentials can help. */
static Outcome refuse_credentials(Reconcile *r, Record *record, ParameterCheck *parameters)
{
    bool asked = has_new_rotate_request(r) || spec_has_changed(r, record) ||
                 secret_has_changed(r, parameters);
    bool has_room = json_array_size(json_at(record->data, "overdue")) < OVERDUE_MAX;
    if (!asked || !has_room || json_bool_at(record->data, "applied.shared"))
        return outcome_from_error(r, "InvalidCredentials");
    return stays_failed(r) && !parameters->untried ? outcome_of_operation(r)
                                                   : bind_anew(r, record, parameters);
}

static Outcome deliver(Reconcile *r, Record *record, Findings *findings)
{
    /* A platform fetches the credentials whole, under their own names. */
    const json_t *applied = json_at(record->data, "applied");
    if (!platform_owns(r->object) && binding_entries_check(applied, &r->error) < 0)
        return refuse_credentials(r, record, findings->parameters);

    AUTO(json_t) *entries = binding_entries(r->spec, applied);
    if (binding_secret_write(r, entries) < 0)
        return refuse_secret(r);

    /* A variable without its entry would keep the workload's new pods from starting. */
    JSON_EACH(variable, json_at(r->spec, "env"))
        if (!json_object_get(entries, json_text_at(variable, "key")))
            return outcome_stalled(r, "CannotBindWorkload", "spec.env: Secret %s has no entry %s",
                                   binding_secret_name(r), json_text_at(variable, "key"));

    if (workload_bind(r, json_text_at(applied, "serial"), &findings->rolled) == 0)
        return rotate_if_due(r, record, findings);
    Outcome outcome = r->error.code == ERROR_NOT_FOUND
                          ? outcome_waiting(r, "WorkloadNotFound", "%s", r->error.message)
                          : outcome_from_error(r, "CannotBindWorkload");
    return outcome_after(outcome, recheck_soon(r));
}

static Outcome maintain(Reconcile *r, Record *record, ParameterCheck *parameters)
{
    Findings findings = {parameters};
    if (refresh_is_due(r) && refresh_credentials(r, record, &findings.refresh) < 0)
        return outcome_from_error(r, "RecordUnusable");
    show(r, record);

    Outcome outcome = deliver(r, record, &findings);
    bool may_be_stale = findings.refresh.error.code != ERROR_NONE;
    return may_be_stale ? outcome_after(outcome, MAX(findings.refresh.again_in, RECHECK)) : outcome;
}

static Outcome converge(Reconcile *r)
{
    bool bound = json_bool_at(r->status.draft, "bound");
    if (is_settled(r))
        return outcome_after(outcome_unchanged(), until_too_old(r));
    if (!bound && stays_failed(r) && !parameter_secrets_are_polled(r))
        return outcome_of_operation(r);

    AUTO(Record) record = {0};
    Outcome outcome;
    if (!run_open_record(r, &BINDING, &record, &outcome))
        return outcome;

    AUTO(ParameterCheck) parameters = {0};
    if (parameter_check_make(r, &record, &parameters) < 0)
        return outcome_retry(r, "CannotRecord");
    if (json_at(record.data, "applied"))
        return maintain(r, &record, &parameters);
    return stays_failed(r) && !parameters.untried ? outcome_of_operation(r)
                                                  : bind_anew(r, &record, &parameters);
}

static Outcome finalize(Reconcile *r)
{
    static const char *const members[] = {"pending", "retired", "applied"};
    AUTO(Record) record = {0};
    Outcome outcome;
    bool keep = run_is_abandoned(r);
    if (!deletion_open(r, &BINDING, json_bool_at(r->status.draft, "bound"), &record, &outcome))
        return outcome;

    AUTO(char) *user = NULL;
    for (size_t i = 0; i < COUNT(members) && !keep && !user; i++)
        if (users_find_resource(r, json_at(record.data, members[i]), NULL, &user) < 0)
            return outcome_retry(r, "CredentialsInUse");
    if (user)
        return outcome_after(
            outcome_waiting(r, "CredentialsInUse",
                            "%s takes parameters from Secret %s; delete it, or give it others",
                            user, binding_secret_name(r)),
            RECHECK);
    if (!keep && workload_unbind(r) < 0)
        return outcome_retry(r, "CannotUnbindWorkload");

    for (size_t i = 0; i < COUNT(members) && !keep; i++)
        if (json_at(record.data, members[i]))
            return deletion_is_stuck(r) ? deletion_stall(r)
                                        : unbind(r, &record, "unbind", members[i]);

    if (binding_secret_release(r, keep) < 0)
        return outcome_retry(r, "CannotWriteSecret");
    json_put(r->status.draft, "binding", NULL);
    if (!keep && last_binding_leave(r) < 0)
        return outcome_retry(r, "CannotRecord");
    return deletion_close(r, &record);
}

Outcome binding_reconcile(Reconcile *r)
{
    return parameter_secrets_schedule(r, run_reconcile(r, &BINDING, converge, finalize));
}
