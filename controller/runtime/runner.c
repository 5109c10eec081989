#include "controller/runtime/runner.h"

#include "base/log.h"
#include "base/text.h"
#include "controller/runtime/reconcile.h"

/* A shorter wait for a peer is not shown, so that Ready does not flap. */
#define THROTTLE_SHOWN_MIN (2 * SECONDS)
/* The longest backoff of a status write that failed but was not refused, as in an outage. */
#define WRITE_PROBE_DELAY (5 * SECONDS)

/* Metadata and status alone, which is enough to tell the user that the spec cannot be read. */
static json_t *parse_without_spec(const Object *object)
{
    static const char *const parts[] = {"metadata", "status"};
    AUTO(char) *text = object_text(object);
    json_t *json = json_object();
    for (size_t i = 0; i < COUNT(parts); i++) {
        Span part = scan_member(span_of(text), parts[i]);
        if (part.size > 0)
            json_put(json, parts[i], json_loadb(part.data, part.size, JSON_ALLOW_NUL, NULL));
    }
    return json;
}

/* Ends a run whose peer has asked, with Retry-After, not to be called yet. */
static Outcome wait_for_throttle(Reconcile *r, Outcome outcome)
{
    Usec left = r->throttle.until - clock_now();
    peers_release(r->manager->peers, r->controller, r->key, PEER_NOT_CALLED);
    if (outcome.kind == OUTCOME_DONE) {
        outcome.kind = OUTCOME_POSTPONED;
        if (left >= THROTTLE_SHOWN_MIN)
            status_mark(&r->status, HEALTH_RECONCILING, THROTTLED, r->throttle.message);
    }
    return outcome_after(outcome, left);
}

/* Ends a run that was refused a slot. If the peer is down, status says so, although this
 * resource has not called it. */
static Outcome wait_in_line(Reconcile *r, Outcome outcome)
{
    AUTO(PeerWait) wait = peers_wait_of(r->manager->peers, r->controller, r->key);
    bool shows_own_failure =
        wait.has_failed && json_int_at(r->status.draft, "observedGeneration") ==
                               json_int_at(r->object, "metadata.generation");
    if (outcome.kind == OUTCOME_DONE) {
        outcome.kind = OUTCOME_POSTPONED;
        if (wait.cause && !shows_own_failure)
            status_mark(&r->status, HEALTH_RECONCILING, wait.reason, wait.cause);
    }
    return outcome_after(outcome, wait.pause);
}

/* Ends any other run. Only a try can find that a peer is back, so backoff is cut short for one that
 * is down: its breaker sets the pace. */
static Outcome release_peer(Reconcile *r, Outcome outcome)
{
    bool retries = outcome.kind == OUTCOME_RETRY;
    reconcile_release_slot(r, peer_calls_judge(&r->calls, &r->error, retries),
                           retries ? status_reason(&r->status) : NULL);

    /* If it has just been throttled, its next run says so, and sleeps for as long as it must. */
    if (r->peer && throttle_of(r->peer).until > clock_now() + THROTTLE_SHOWN_MIN)
        return outcome_after(outcome, BACKOFF_FIRST);
    if (retries && peers_is_down(r->manager->peers, r->controller, r->key))
        return outcome_after(outcome, peer_calls_probe_delay(&r->calls));
    return outcome;
}

static void report(const Reconcile *r)
{
    bool routine = r->error.code == ERROR_CONFLICT || r->error.code == ERROR_CANCELLED;
    log_write(routine ? LOG_LEVEL_DEBUG : LOG_LEVEL_ERROR, "cannot reconcile", "kind",
              r->resource->kind, "name", r->key, "error", r->error.message, NULL);
}

/* A write that the API server refuses leaves status as it was, so an Event has to tell of it. */
static Outcome back_off_writes(Reconcile *r, Outcome outcome)
{
    const Error *failure = &r->status.failure;
    if (!failure->code && r->status.written)
        write_backoff_reset(r->memory);
    if (!failure->code || failure->code == ERROR_CANCELLED)
        return outcome;

    bool refused = failure->code == ERROR_INVALID || failure->code == ERROR_DENIED;
    Usec longest = refused ? BACKOFF_LONGEST : WRITE_PROBE_DELAY;
    write_backoff_failed(r->memory, json_text_at(r->object, "metadata.resourceVersion"), longest,
                         clock_now());
    if (refused)
        reconcile_event(r, EVENT_WARNING, "StatusRefused", "%s", failure->message);
    if (outcome.kind == OUTCOME_RETRY)
        outcome.after = MAX(outcome.after, longest);
    return outcome;
}

/* Saves status, and logs the reconciler's error. */
static Outcome close_run(Reconcile *r, Outcome outcome)
{
    bool failed = outcome.kind == OUTCOME_RETRY;
    bool draft_is_stale = failed && r->error.code == ERROR_CONFLICT;

    Error error;
    if (!r->status.gone && !draft_is_stale && status_save_last(&r->status, &error) < 0 && !failed) {
        r->error = error;
        outcome.kind = OUTCOME_RETRY;
    }
    if (r->status.gone)
        return outcome_unchanged();
    if (outcome.kind == OUTCOME_RETRY)
        report(r);

    /* A conflict means that the resource has moved on, so however many follow, none waits long. */
    outcome = back_off_writes(r, outcome);
    bool conflicted = outcome.kind == OUTCOME_RETRY && r->error.code == ERROR_CONFLICT;
    return conflicted ? outcome_after(outcome, WRITE_PROBE_DELAY) : outcome;
}

/* Once the namespace has left this shard, the run sends nothing more, even if it comes back. So
 * another shard finds what it would find after a crash. */
static bool is_still_served(void *data)
{
    Reconcile *r = data;
    if (!manager_serves(r->manager, r->key))
        r->moved = true;
    return !r->moved;
}

static void observe_request(void *data, const char *authority, const HttpReply *reply,
                            const Error *error)
{
    Reconcile *r = data;
    if (streq(authority, kube_authority(r->kube)))
        peer_calls_note_kube(&r->calls, reply, error);
    else
        peer_calls_note(&r->calls, authority, reply, error);
}

static Outcome run_on(Reconcile *r, const ControllerSpec *spec, const Object *cached)
{
    AUTO(json_t) *object = NULL;
    bool readable = object_parse(cached, &object, &r->error) == 0;
    r->object = object = readable ? object : parse_without_spec(cached);
    Usec early = write_backoff_left(r->memory, json_text_at(object, "metadata.resourceVersion"),
                                    clock_now());
    if (early > 0) {
        peers_release(r->manager->peers, r->controller, r->key, PEER_NOT_CALLED);
        return (Outcome){OUTCOME_POSTPONED, early};
    }

    r->namespace = namespace_of(object);
    r->name = name_of(object);
    r->spec = json_at(object, "spec");
    r->status = manager_open_status(r->manager, spec->resource, object);

    http_set_hooks((HttpHooks){spec->in_every_shard ? NULL : is_still_served, observe_request, r,
                               r->namespace});
    Outcome outcome = readable ? spec->reconcile(r) : outcome_from_error(r, "Unreadable");
    outcome = r->throttle.until ? wait_for_throttle(r, outcome)
              : r->in_line      ? wait_in_line(r, outcome)
                                : release_peer(r, outcome);

    if (!spec->has_no_status)
        outcome = close_run(r, outcome);
    else if (outcome.kind == OUTCOME_RETRY)
        report(r);
    http_set_hooks((HttpHooks){0});
    status_done(&r->status);
    free(r->peer);
    return outcome;
}

Outcome reconcile_run(Controller *controller, const char *key, bool *ret_had_peer)
{
    const ControllerSpec *spec = controller_spec(controller);
    Manager *manager = controller_manager(controller);
    AUTO(KeyMemory) *memory = controller_take_memory(controller, key);
    AUTO(Object) *cached = cache_get(manager_cache(manager, spec->resource), key);
    if (!cached || !(spec->in_every_shard || manager_serves(manager, key))) {
        if (spec->forget)
            spec->forget(spec->data, key);
        peers_forget(manager->peers, controller, key);
        return outcome_unchanged();
    }

    Reconcile r = {
        .resource = spec->resource,
        .key = key,
        .data = spec->data,
        .manager = manager,
        .kube = manager->kube,
        .http = manager->http,
        .memory = memory,
        .controller = controller,
        .calls = {.mutex = MUTEX_INIT},
    };
    Outcome outcome = run_on(&r, spec, cached);
    controller_return_memory(controller, TAKE(memory));
    *ret_had_peer = r.has_peer;
    return outcome;
}
