/* OsmNetworkService: keeps one NS instance in line with a spec. ns_step.c decides from OSM's own
 * records; this file remembers what those cannot tell, and gives each request to the engine. */

#include <inttypes.h>

#include "base/redact.h"
#include "base/text.h"
#include "controller/runtime/finalizer.h"
#include "controller/runtime/secret.h"
#include "reconcilers/osm/family.h"
#include "reconcilers/osm/instance/driver.h"
#include "reconcilers/osm/instance/ns_create.h"
#include "reconcilers/osm/instance/ns_status.h"
#include "reconcilers/osm/osmpackage.h"

#define RECREATE_ANNOTATION "lastop.dev/recreate"
#define NAME_RECHECK (100 * MILLISECONDS)
/* For what someone else is to add or mend, such as a package or a VIM account. */
#define WAIT_INTERVAL (10 * SECONDS)

typedef struct {
    Reconcile *r;
    Nbi *nbi;
    NsDesired desired; /* for a deletion only its secrets count, and it may lack some */
    Buf versions;      /* of what was asked for beside the spec: a re-creation, and its Secrets */
    NsFacts facts;
    NsStep step;
} Run;

static void run_done(Run *run)
{
    ns_step_done(&run->step);
    ns_facts_done(&run->facts);
    buf_done(&run->versions);
    ns_desired_done(&run->desired);
    nbi_unref(run->nbi);
}
DEFINE_AUTO_VALUE(Run, run_done)

static const char *remembered(const Run *run, const char *path)
{
    return json_text_at(run->r->status.draft, path);
}

static int read_secret(void *data, const char *name, const char *key, json_t **ret, Error *error)
{
    Run *run = data;
    AUTO(json_t) *secret = NULL;
    if (kube_get(run->r->kube, (Ref){&SECRET, run->r->namespace, name}, &secret, error) < 0)
        return fail_within(error, "cannot read Secret %s", name);
    AUTO(json_t) *values = secret_data(secret);
    if (!json_object_get(values, key))
        return fail(error, ERROR_NOT_FOUND, "Secret %s has no key %s", name, key);
    buf_printf(&run->versions, " %s", json_text_at(secret, "metadata.resourceVersion"));
    *ret = json_incref(json_object_get(values, key));
    return 0;
}

static Outcome osm_failed(const Run *run)
{
    Reconcile *r = run->r;
    AUTO(char) *text = redact(r->error.message, run->desired.secrets);
    error_set(&r->error, r->error.code, "%s", text);
    if (r->error.code == ERROR_DENIED)
        return outcome_after(outcome_stalled(r, "AccessDenied", "%s", text), SECRET_INTERVAL);
    return outcome_retry(r, "OsmUnavailable");
}

static NsJob job_for(const Run *run)
{
    Reconcile *r = run->r;
    return (NsJob){&r->status,
                   &r->error,
                   run->nbi,
                   run->desired.secrets,
                   &run->facts,
                   &run->step,
                   .is_cleanup = is_deleting(r->object)};
}

static Outcome outcome_of_job(const Run *run, EngineResult result)
{
    if (result.state != ENGINE_DRIVER_FAILED)
        return outcome_of_engine(run->r, result);
    if (!streq(result.reason, NS_REFUSED))
        return osm_failed(run);
    /* It may have come from a proxy, so it counts against the peer. */
    run->r->error.code = ERROR_FAILED;
    return outcome_retry(run->r, NS_REFUSED);
}

/* A request by annotation lets whatever has failed so far be tried again. */
static const char *retry_marker(const Run *run, bool requested)
{
    return requested ? ns_id(ns_newest(&run->facts)) : remembered(run, "retriedAfter");
}

static void decide(Run *run, bool requested)
{
    Reconcile *r = run->r;
    NsIntent intent = {
        .desired = is_deleting(r->object) ? NULL : &run->desired,
        .owner = osm_owner_of(r),
        .known_id = remembered(run, "instanceId"),
        .kept = json_at(r->status.draft, "keptValues"),
        .recreate_id = annotation_of(r->object, RECREATE_ANNOTATION),
        .retry_marker = retry_marker(run, requested),
        .resend_needs_request = !requested,
        .wall = clock_wall(),
    };
    run->step = ns_step_next(&intent, &run->facts);
}

/* Another resource that holds the instance, as a new key, or NULL. An adopted instance has no mark
 * to tell by. Should two have adopted it at once, the first by name keeps it. */
static char *find_rival(const Run *run)
{
    Reconcile *r = run->r;
    const char *id = ns_id(run->facts.instance);
    if (!run->step.owns)
        return NULL;
    AUTO(Objects) holders =
        cache_select(manager_cache(r->manager, &OSM_NETWORK_SERVICE), &BY_OSM_INSTANCE, id);
    bool holds = streq(remembered(run, "instanceId"), id);
    for (size_t i = 0; i < holders.count; i++) {
        const char *key = object_key(holders.items[i]);
        if (!streq(key, r->key) && (!holds || strcmp(key, r->key) < 0))
            return xstrdup(key);
    }
    return NULL;
}

/* Not over the values, which may be guessable secrets. */
static Digest hash_inputs(const Run *run, bool with_osm)
{
    AUTO(Buf) text = buf_make(BUF_UNLIMITED);
    buf_printf(&text, "%" PRId64 " %s", json_int_at(run->r->object, "metadata.generation"),
               buf_text(&run->versions));
    if (with_osm) {
        const char *id;
        json_t *vnfd;
        buf_printf(&text, " %s %s %s %s %s %" PRId64, ns_step_type(&run->step),
                   annotation_of(run->r->object, RECONCILE_AT_ANNOTATION),
                   ns_id(ns_newest(&run->facts)), json_text_at(run->step.request, "vimAccountId"),
                   ns_id(run->facts.nsd), json_int_at(run->facts.nsd, "_admin.revision"));
        json_object_foreach(run->facts.vnfds, id, vnfd)
            buf_printf(&text, " %" PRId64, json_int_at(vnfd, "_admin.revision"));
    }
    return digest_of(DIGEST_SHA256, buf_text(&text));
}

/* Of all that makes an upgrade another one, as a new interval does not. */
static Digest hash_values(const Run *run)
{
    const json_t *spec = run->r->spec;
    AUTO(json_t) *parts = json_pack("[O? O? O? s]", json_at(spec, "kdus"), json_at(spec, "config"),
                                    json_at(spec, "valuesFrom"), buf_text(&run->versions));
    AUTO(char) *text = json_print(parts);
    return digest_of(DIGEST_SHA256, text);
}

static Outcome send_request(const Run *run)
{
    Reconcile *r = run->r;
    if (streq(remembered(run, "refusal"), hash_inputs(run, true).hex))
        return outcome_of_operation(r);

    bool drifted = streq(remembered(run, "settled"), hash_inputs(run, false).hex);
    Digest inputs = hash_values(run);
    NsJob job = job_for(run);
    job.inputs = inputs.hex;
    json_put(r->status.draft, "settled", NULL);
    EngineResult result = ns_job_start(&job);

    if (drifted && result.state != ENGINE_STORE_FAILED)
        reconcile_event(r, EVENT_WARNING, "Restored",
                        "the instance was changed or deleted in OSM, and is being restored: %s",
                        run->step.message);
    if (result.state != ENGINE_ENDED)
        return outcome_of_job(run, result);
    json_put_text(r->status.draft, "refusal", hash_inputs(run, true).hex);
    return outcome_of_operation(r);
}

/* A request may have had no operation to follow, or its operation may have come and gone unseen. */
static void close_operation(const Run *run)
{
    Status *status = &run->r->status;
    if (streq(operation_in(status->draft).type, "terminate") && !run->facts.instance)
        engine_end(status, OPERATION_SUCCEEDED, "Completed", "terminate completed");
    else if (!ns_step_type(&run->step))
        engine_end(status, OPERATION_CANCELLED, REASON_SUPERSEDED, "no longer needed");
}

static Outcome stall(const Run *run)
{
    Reconcile *r = run->r;
    const char *reason = run->step.reason;
    Operation last = operation_in(r->status.draft);
    AUTO(char) *masked = redact(run->step.message, run->desired.secrets);
    /* What was said when it failed was masked with the Secrets of that time. */
    bool said = last.state == OPERATION_FAILED && streq(reason, NS_BROKEN) &&
                streq(remembered(run, "osmOperationId"), ns_id(ns_newest(&run->facts)));
    AUTO(char) *text = text_clean(said ? last.description : masked, DESCRIPTION_MAX * 3 / 4);

    if (streq(reason, NS_BROKEN) || streq(reason, NS_CANNOT_CHANGE))
        return outcome_stalled(
            r, reason,
            "%s; to destroy it and create it anew, annotate with " RECREATE_ANNOTATION "=%s", text,
            ns_id(run->facts.instance));
    if (ends_with(reason, "Failed") || streq(reason, NS_MISREAD))
        return outcome_stalled(r, reason,
                               "%s; annotate with " RECONCILE_AT_ANNOTATION " to try again", text);
    return outcome_stalled(r, reason, "%s", text);
}

static Outcome take_step(const Run *run)
{
    Reconcile *r = run->r;
    const NsStep *step = &run->step;
    bool would_create = !is_deleting(r->object) && json_array_size(run->facts.same_name) == 0;
    AUTO(char) *awaited = would_create ? osmpackage_awaited(r, run->desired.nsd) : NULL;
    if (awaited)
        return outcome_after(outcome_waiting(r, "WaitingForPackage", "%s", awaited), WAIT_INTERVAL);

    if (step->action == NS_PAUSE || step->action == NS_WAIT) {
        AUTO(char) *masked = redact(step->message, run->desired.secrets);
        return outcome_after(outcome_waiting(r, step->reason, "%s", masked),
                             step->action == NS_PAUSE ? SECONDS : WAIT_INTERVAL);
    }
    if (step->action == NS_STALL)
        return stall(run);
    if (step->action != NS_NONE)
        return send_request(run);
    if (is_deleting(r->object))
        return finalizer_release(r);
    json_put_text(r->status.draft, "settled", hash_inputs(run, false).hex);
    return outcome_ready(r, step->reason, "%s", step->message);
}

/* Whether a person has asked for something since the request that got no answer. */
static bool is_overruled(const Run *run)
{
    Reconcile *r = run->r;
    const char *inputs = remembered(run, "request.inputs");
    return is_deleting(r->object) || status_has_request(&r->status) ||
           (*inputs && !streq(inputs, hash_values(run).hex) &&
            streq(remembered(run, "request.type"), "upgrade"));
}

static Outcome stall_unconfirmed(Reconcile *r)
{
    AUTO(char) *text = ns_job_unconfirmed_text(operation_in(r->status.draft).type);
    return outcome_after(outcome_stalled(r, "Unconfirmed",
                                         "%s; annotate with " RECONCILE_AT_ANNOTATION " to go on",
                                         text),
                         WAIT_INTERVAL);
}

static Outcome act(const Run *run, const char *rival)
{
    Reconcile *r = run->r;
    if (run->step.undeployed)
        return ns_discard(run->nbi, ns_id(run->step.undeployed), &r->error) < 0
                   ? osm_failed(run)
                   : outcome_after(outcome_unchanged(), 0);
    if (rival) {
        ns_status_hold(&r->status, "");
        return is_deleting(r->object)
                   ? finalizer_release(r)
                   : outcome_stalled(r, "OwnedElsewhere",
                                     "the OsmNetworkService %s has this instance", rival);
    }
    if (run->step.takes_over &&
        ns_set_new_owner(run->nbi, run->facts.instance, osm_owner_of(r).name, &r->error) < 0)
        return osm_failed(run);

    ns_status_resolve(&r->status);
    ns_status_observe(&r->status, &run->step, &run->facts);
    if (run->step.action == NS_FOLLOW) {
        NsJob job = job_for(run);
        return ns_job_adopt(&job, run->step.running) < 0
                   ? outcome_retry(r, "CannotReport")
                   : outcome_after(outcome_of_operation(r), 0);
    }
    close_operation(run);
    return take_step(run);
}

static Outcome decide_and_act(Run *run)
{
    Reconcile *r = run->r;
    if (ns_gather(&run->facts, run->nbi, json_text_at(r->spec, "nsName"),
                  remembered(run, "instanceId"), is_deleting(r->object) ? NULL : run->desired.nsd,
                  &r->error) < 0)
        return osm_failed(run);
    bool requested = status_has_request(&r->status);
    decide(run, requested);
    AUTO(char) *rival = find_rival(run);
    run->step.owns &= !rival;

    NsJob job = job_for(run);
    job.resend_approved = is_overruled(run);
    EngineResult earlier = ns_job_stage(&r->status) == STAGE_IN_DOUBT
                               ? ns_job_follow(&job)
                               : (EngineResult){ENGINE_ABSENT};
    if (earlier.state == ENGINE_ENDED)
        return stall_unconfirmed(r);
    bool is_awaited = earlier.state != ENGINE_ABSENT && ns_job_stage(&r->status) == STAGE_IN_DOUBT;
    if (requested && !is_awaited) {
        json_put_text(r->status.draft, "retriedAfter", retry_marker(run, true));
        status_answer_request(&r->status);
    }
    return earlier.state == ENGINE_ABSENT ? act(run, rival) : outcome_of_job(run, earlier);
}

static Outcome advance(Run *run)
{
    Reconcile *r = run->r;
    if (ns_job_stage(&r->status) == STAGE_STARTED) {
        NsJob job = job_for(run);
        EngineResult result = ns_job_follow(&job);
        if (result.state != ENGINE_ENDED)
            return outcome_of_job(run, result);
        if (reconcile_save(r) < 0)
            return outcome_retry(r, "CannotReport");
    }
    if (json_bool_at(r->spec, "suspend") && !is_deleting(r->object)) {
        status_answer_request(&r->status);
        return outcome_waiting(r, "Suspended", "suspended");
    }
    return decide_and_act(run);
}

/* Returns whether that changed anything. */
static bool set_name_locked(OsmFamily *family, const char *name, bool locked)
{
    LOCKED(&family->mutex);
    return locked ? json_set_add(family->locked_names, name)
                  : json_object_del(family->locked_names, name) == 0;
}

/* Two resources with one nsName take turns, so that the second sees what the first has claimed. */
static Outcome advance_alone(Run *run)
{
    Reconcile *r = run->r;
    AUTO(char) *name =
        format("%s %s", nbi_connection(run->nbi)->peer, json_text_at(r->spec, "nsName"));
    if (!set_name_locked(r->data, name, true))
        return outcome_after(outcome_unchanged(), NAME_RECHECK);
    Outcome outcome = advance(run);
    set_name_locked(r->data, name, false);
    return outcome;
}

/* A generated service says Orphan. But when its repository is going and takes everything with it,
 * the service may well be deleted first: by the garbage collector, or with the namespace. */
static int goes_with_repository(Reconcile *r, bool *ret)
{
    const json_t *reference =
        json_find(json_at(r->object, "metadata.ownerReferences"), "uid", owner_of(r->object));
    AUTO(json_t) *repository = NULL;
    AUTO(json_t) *namespace = NULL;
    if (reference &&
        kube_find(r->kube, (Ref){&OSM_REPOSITORY, r->namespace, json_text_at(reference, "name")},
                  &repository, &r->error) < 0)
        return -1;
    bool deletes = osm_deletes(repository) && streq(uid_of(repository), owner_of(r->object));
    if (deletes &&
        kube_find(r->kube, (Ref){&NAMESPACE, NULL, r->namespace}, &namespace, &r->error) < 0)
        return -1;
    *ret = deletes && (is_deleting(repository) || is_deleting(namespace));
    if (*ret)
        json_decref(reconcile_get(r, ref_to(&OSM_REPOSITORY, repository)));
    return 0;
}

static int has_cleanup(Reconcile *r, bool *ret)
{
    const json_t *status = r->status.draft;
    bool holds_something = json_at(status, "instanceId") || json_at(status, "request");
    *ret = holds_something && osm_deletes(r->object);
    return holds_something && !*ret ? goes_with_repository(r, ret) : 0;
}

static Outcome connect_and_advance(Reconcile *r)
{
    AUTO(Run) run = {r, .versions = buf_make(BUF_UNLIMITED)};
    buf_add_text(&run.versions, annotation_of(r->object, RECREATE_ANNOTATION));
    if (osm_connect(r, &run.nbi) < 0)
        return outcome_after(outcome_from_error(r, "InvalidConnection"), SECRET_INTERVAL);

    bool stays = !is_deleting(r->object);
    if (osm_owner_claim(r) < 0 ||
        (stays && (in_use_hold(r, &NETWORK_SERVICE_CONNECTION) < 0 || finalizer_claim(r) < 0)))
        return outcome_retry(r, "CannotClaim");
    if (ns_desired_make(&run.desired, r->spec, read_secret, &run, &r->error) < 0 && stays)
        return outcome_after(outcome_from_error(r, "InvalidValues"), SECRET_INTERVAL);
    if (!reconcile_claim_peer(r, nbi_connection(run.nbi)->peer))
        return outcome_unchanged();
    return advance_alone(&run);
}

Outcome osmnetworkservice_reconcile(Reconcile *r)
{
    if (is_deleting(r->object)) {
        bool needed = false;
        if (!has_finalizer(r->object, FINALIZER))
            return outcome_unchanged();
        if (has_cleanup(r, &needed) < 0)
            return outcome_retry(r, "CannotReadOwner");
        if (!needed)
            return finalizer_release(r);
    }
    return outcome_after(connect_and_advance(r), osm_interval_of(r));
}
