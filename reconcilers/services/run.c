#include "reconcilers/services/run.h"

#include "base/random.h"
#include "base/text.h"
#include "controller/operation/gate.h"
#include "controller/runtime/finalizer.h"
#include "reconcilers/services/drivers/backends.h"
#include "reconcilers/services/family.h"
#include "reconcilers/services/identity.h"
#include "reconcilers/services/platform.h"

/* An entry of the operation cache, so that following a job costs no read of its record. */
typedef struct {
    Record record;
    EngineMemory memory;
} Cached;

static void cached_free(void *data)
{
    Cached *cached = data;
    record_done(&cached->record);
    free(cached);
}
DEFINE_AUTO(Cached, cached_free)

static Cached *cached_from(Reconcile *r, Record *record)
{
    key_memory_set_operation(r->memory, NULL, NULL);
    return NEW(Cached, {TAKE(record->data), TAKE(record->secret)});
}

static bool record_is_ahead(const Reconcile *r, const Record *record)
{
    const char *id = json_text_at(record->data, "operation.id");
    return *id && !streq(id, operation_in(r->status.draft).id);
}

static bool is_restored(const RecordStore *store)
{
    return !streq(json_text_at(store->operation, "uid"), uid_of(store->r->object));
}

static Job job_of(const RecordStore *store, const json_t *instance)
{
    const json_t *data = store->record->data, *operation = store->operation;
    bool of_binding = store->r->resource == &SERVICE_BINDING;
    bool mitigating = json_bool_at(operation, "mitigating"),
         updates = store->action == ACTION_UPDATE;
    Action removal = of_binding ? ACTION_UNBIND : ACTION_DEPROVISION;
    return (Job){
        .id = json_text_at(operation, "id"),
        .action = mitigating ? removal : store->action,
        .instance = instance,
        .previous = updates ? json_at(data, "applied") : NULL,
        .binding = of_binding ? record_store_subject(store) : NULL,
        .handle = json_at(operation, "handle"),
        .owner = json_text_at(data, "owner"),
        .started_at = json_time_at(operation, "since", clock_wall()),
        .mitigating = mitigating,
        .follows_failure =
            updates && (!json_bool_at(operation, "first") || json_bool_at(data, "unusable")),
        .r = store->r,
    };
}

/* A result must not make the resource ready or stalled while it is still to be reconciled, as when
 * its spec has changed meanwhile. */
static Outcome outcome_of_end(const RecordStore *store)
{
    Reconcile *r = store->r;
    Operation last = operation_in(r->status.draft);
    bool has_more = store->kind->has_more_to_do(store->record);
    if (is_deleting(r->object) || status_has_request(&r->status) ||
        last.generation != json_int_at(r->object, "metadata.generation") ||
        (last.state == OPERATION_SUCCEEDED && (is_restored(store) || has_more)))
        return outcome_after(outcome_waiting(r, last.reason, "%s", last.description), 0);
    return outcome_after(outcome_of_operation(r), has_more ? 0 : NEVER);
}

/* What a backup shows as unfinished may have gone into use since, so no failure may remove it. */
static int adopt_if_restored(RecordStore *store)
{
    json_t *pending = json_at(store->record->data, "pending");
    if (!is_restored(store) || !pending || json_bool_at(pending, "adopted"))
        return 0;
    json_put(pending, "adopted", json_true());
    return RECORD_STORE.save(store);
}

/* Starts the record's operation if that `is_new`, and otherwise follows it. */
static Outcome drive(Engine *engine, RecordStore *store, bool is_new)
{
    Reconcile *r = store->r;
    Operation operation = operation_from(store->operation);
    AUTO(char) *description = format("starting to %s", operation.type);
    operation.reason = "Running";
    operation.description = description;
    if (is_restored(store))
        operation.generation = json_int_at(r->object, "metadata.generation");

    if (adopt_if_restored(store) < 0)
        return outcome_retry(r, "CannotRecord");
    if (!is_new && record_is_ahead(r, store->record)) {
        record_store_show(store);
        if (engine_adopt(engine, &operation) < 0)
            return outcome_retry(r, "CannotStart");
    }

    EngineResult result = is_new ? engine_start(engine, &operation) : engine_follow(engine);
    if (result.state == ENGINE_ENDED) {
        record_store_show(store);
        return outcome_of_end(store);
    }
    if (result.state == ENGINE_STORE_FAILED && record_is_ahead(r, store->record) &&
        !store->is_stored)
        return outcome_from_error(r, result.reason);
    if (result.state == ENGINE_DRIVER_FAILED && (is_deleting(r->object) || store->job->mitigating))
        error_set(&r->error, r->error.code, "%s; " TO_ABANDON, r->error.message);
    return outcome_of_engine(r, result);
}

/* Takes `owned`, and keeps it for the next run while its operation goes on. */
static Outcome run(Reconcile *r, const RunKind *kind, Cached *owned, bool is_new)
{
    AUTO(Cached) *cached = owned;
    Record *record = &cached->record;
    AUTO(json_t) *secrets = record_secrets(record);
    RecordStore store = {r,
                         kind,
                         record,
                         json_at(record->data, "operation"),
                         .secrets = secrets,
                         .is_stored = !is_new};
    if (!action_of(r->resource, json_text_at(store.operation, "type"), &store.action))
        return outcome_stalled(r, "RecordUnusable", "its record has no operation to go on with");

    /* After a deprovision there is no resolved spec, and no job is left that needs a driver. */
    AUTO(json_t) *instance =
        json_incref(json_at(record->data, "instance"))
            ?: record_resolved_instance(record, json_text_at(store.operation, "subject"));
    const Backend *backend = backend_of(instance);
    AUTO(Job) job = job_of(&store, instance);
    Engine engine = {
        &r->status,
        &r->error,
        backend ? &backend->driver : NULL,
        &job,
        &RECORD_STORE,
        &store,
        &cached->memory,
        secrets,
        .is_cleanup = is_deleting(r->object),
        .is_quiet = job.mitigating,
        .is_restored = is_restored(&store) && !job.mitigating,
    };
    store.job = &job;
    job.engine = &engine;

    Outcome outcome = drive(&engine, &store, is_new);
    if (store.is_stored && operation_in(r->status.draft).running)
        key_memory_set_operation(r->memory, TAKE(cached), cached_free);
    return outcome;
}

bool run_is_suspended(Reconcile *r, const char *type)
{
    AUTO(char) *what = format("the %s", type);
    return gate_is_suspended(&r->status, what);
}

static Outcome begin(Reconcile *r, const RunKind *kind, Record *record, const char *type,
                     const char *subject, bool first)
{
    json_t *operation =
        json_pack("{ss ss sI ss ss sb}", "id", random_uuid().text, "type", type, "generation",
                  (json_int_t)json_int_at(r->object, "metadata.generation"), "uid",
                  uid_of(r->object), "subject", subject, "first", first);
    Action action;
    if (action_of(r->resource, type, &action) && !action_removes(action))
        json_put_text(operation, "givenDigest",
                      record_digest_given(json_at(record->data, subject)).hex);
    json_put(record->data, "operation", operation);
    return run(r, kind, cached_from(r, record), true);
}

Outcome run_apply(Reconcile *r, const RunKind *kind, Record *record, const char *type,
                  json_t *resolved)
{
    bool first = !json_at(record->data, "pending");
    json_put(record->data, "pending", resolved);
    return begin(r, kind, record, type, "pending", first);
}

Outcome run_remove(Reconcile *r, const RunKind *kind, Record *record, const char *type,
                   const char *member)
{
    return begin(r, kind, record, type, member, false);
}

static int check_status(Reconcile *r)
{
    Operation last = operation_in(r->status.draft);
    const char *state = json_text_at(r->status.draft, "lastOperation.state");
    Action action;
    if (*last.id && !action_of(r->resource, last.type, &action))
        return fail(&r->error, ERROR_INVALID,
                    "status.lastOperation: this release has no operation \"%s\" for a %s",
                    last.type, r->resource->kind);
    if (*state && last.state == OPERATION_NONE)
        return fail(&r->error, ERROR_INVALID,
                    "status.lastOperation: this release has no state \"%s\"", state);
    return 0;
}

bool run_last_removes(const Reconcile *r)
{
    Action action;
    return action_of(r->resource, operation_in(r->status.draft).type, &action) &&
           action_removes(action);
}

static Outcome await_record(Reconcile *r)
{
    /* Not a stall: a restore brings things back in any order, and a platform that is polling would
     * take a stall for a failure. */
    if (identity_is_inherited(r->object))
        return outcome_after(
            outcome_waiting(r, "WaitingForRecord",
                            "waiting for its record, the Secret record-%s in %s, to be restored; "
                            "if it is a copy, or is to forget what it had, remove the "
                            "annotation " ID_ANNOTATION,
                            finalizer_id(r), r->manager->options.namespace),
            recheck_soon(r));

    Outcome stalled =
        outcome_stalled(r, "RecordLost",
                        "its record, the Secret record-%s in %s, is gone; restore that, or "
                        "delete this resource and " TO_ABANDON,
                        finalizer_id(r), r->manager->options.namespace);
    return outcome_after(stalled, recheck_soon(r));
}

/* run_open_record, once it is loaded. `expected` is whether status says that there is one. */
static bool check_record(Reconcile *r, const RunKind *kind, Record *record, bool expected,
                         Outcome *ret)
{
    if (!record->secret && (expected || identity_is_inherited(r->object)))
        *ret = await_record(r);
    else if (!record_is_ahead(r, record))
        return true;
    else if (!is_deleting(r->object) && finalizer_claim(r) < 0)
        *ret = outcome_retry(r, "CannotClaim");
    else
        *ret = run(r, kind, cached_from(r, record), false);
    return false;
}

bool run_open_record(Reconcile *r, const RunKind *kind, Record *record, Outcome *ret)
{
    if (record_load(r, record) == 0)
        return check_record(r, kind, record, *operation_in(r->status.draft).id, ret);
    *ret = outcome_from_error(r, "RecordUnusable");
    return false;
}

static Outcome follow(Reconcile *r, const RunKind *kind)
{
    AUTO(Cached) *cached = TAKE(r->memory->operation);
    if (cached && !record_is_ahead(r, &cached->record))
        return run(r, kind, TAKE(cached), false);

    AUTO(Record) record = {0};
    Outcome outcome;
    return run_open_record(r, kind, &record, &outcome)
               ? run(r, kind, cached_from(r, &record), false)
               : outcome;
}

Outcome run_reconcile(Reconcile *r, const RunKind *kind, Outcome (*converge)(Reconcile *r),
                      Outcome (*finalize)(Reconcile *r))
{
    bool abandoned = run_is_abandoned(r);
    if (!abandoned && check_status(r) < 0)
        return outcome_from_error(r, "Unsupported");

    /* deletionPolicy: Orphan cuts an operation short. But a playbook that is building something
     * gets to finish what is to be left behind. */
    if (operation_in(r->status.draft).running &&
        (!abandoned || (!run_last_removes(r) && backend_is_active(r))))
        return follow(r, kind);
    if (is_deleting(r->object))
        return has_finalizer(r->object, FINALIZER) ? finalize(r) : outcome_unchanged();
    if (*operation_in(r->status.draft).id && finalizer_claim(r) < 0)
        return outcome_retry(r, "CannotClaim");
    return converge(r);
}

bool run_stays_failed(const Reconcile *r)
{
    Operation last = operation_in(r->status.draft);
    return last.state > OPERATION_SUCCEEDED && !status_has_request(&r->status) &&
           last.generation == json_int_at(r->object, "metadata.generation");
}

bool run_is_abandoned(const Reconcile *r)
{
    return is_deleting(r->object) && !json_bool_at(r->spec, "deletionProtection") &&
           streq(json_text_at(r->spec, "deletionPolicy"), "Orphan");
}

bool deletion_open(Reconcile *r, const RunKind *kind, bool exists, Record *record, Outcome *ret)
{
    const char *policy = text_or(json_text_at(r->spec, "deletionPolicy"), "Delete");
    if (!list_contains("Delete,Orphan", policy)) {
        *ret = outcome_stalled(r, "Unsupported",
                               "spec.deletionPolicy: this release has no policy \"%s\"", policy);
        return false;
    }
    if (record_load(r, record) < 0) {
        /* A record that is not this resource's, or cannot be read, is never deleted. */
        bool never_began = !*operation_in(r->status.draft).id;
        bool may_go = r->error.code == ERROR_INVALID && (never_began || run_is_abandoned(r));
        *ret = may_go ? finalizer_release(r) : outcome_from_error(r, "RecordUnusable");
        return false;
    }
    return run_is_abandoned(r) || check_record(r, kind, record, exists, ret);
}

bool deletion_is_stuck(const Reconcile *r)
{
    return run_stays_failed(r) && run_last_removes(r);
}

Outcome deletion_stall(Reconcile *r)
{
    Operation last = operation_in(r->status.draft);
    return outcome_stalled(r, last.reason,
                           "%.800s; annotate with " RECONCILE_AT_ANNOTATION
                           " to try again, or " TO_ABANDON,
                           last.description);
}

Outcome deletion_close(Reconcile *r, const Record *record)
{
    if (platform_owns(r->object) &&
        platform_secrets_delete(r->kube, ref_to(r->resource, r->object), &r->error) < 0)
        return outcome_retry(r, "CannotWriteSecret");
    if (record_delete(r, record) < 0)
        return outcome_retry(r, "CannotRecord");
    return finalizer_release(r);
}
