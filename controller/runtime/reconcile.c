#include "controller/runtime/reconcile.h"

/* Each of these asks to be woken before it reads, so that no change can fall between the two. */
json_t *reconcile_get(Reconcile *r, Ref ref)
{
    AUTO(char) *key = ref_key(ref);
    controller_wait_for(r->controller, r->key, ref.resource, NULL, key);
    return cache_get_json(manager_cache(r->manager, ref.resource), key);
}

json_t *reconcile_select(Reconcile *r, const Resource *resource, const Index *index,
                         const char *value)
{
    controller_wait_for(r->controller, r->key, resource, index, value);
    return cache_select_json(manager_cache(r->manager, resource), index, value);
}

size_t reconcile_count(Reconcile *r, const Resource *resource, const Index *index,
                       const char *value)
{
    controller_wait_for(r->controller, r->key, resource, index, value);
    AUTO(Objects) found = cache_select(manager_cache(r->manager, resource), index, value);
    return found.count;
}

bool reconcile_serves(Reconcile *r, const char *namespace)
{
    AUTO(char) *prefix = format("%s/", namespace);
    controller_wait_for(r->controller, r->key, &NAMESPACE, NULL, namespace);
    return manager_serves(r->manager, prefix);
}

bool reconcile_claim_peer(Reconcile *r, const char *peer)
{
    replace_string(&r->peer, xstrdup(peer));
    r->throttle = throttle_of(peer);
    bool granted =
        !r->throttle.until && peers_claim(r->manager->peers, peer, r->controller, r->key);
    r->in_line = !granted;
    peer_calls_reset(&r->calls);
    if (granted && !r->has_peer) {
        r->has_peer = true;
        controller_leave_pool(r->controller);
    }
    return granted;
}

void reconcile_release_slot(Reconcile *r, PeerVerdict verdict, const char *reason)
{
    Peers *peers = r->manager->peers;
    if (r->calls.called && (verdict == PEER_FAILED || verdict == PEER_SILENT))
        peers_explain(peers, r->controller, r->key, reason, r->calls.summary);
    peers_release(peers, r->controller, r->key, verdict);
}

void reconcile_release_peer(Reconcile *r, bool failed)
{
    reconcile_release_slot(
        r, failed ? peer_calls_judge_failure(&r->calls, &r->error) : PEER_ANSWERED, NULL);
}

int reconcile_save(Reconcile *r)
{
    return status_save(&r->status, &r->error);
}

void reconcile_event(Reconcile *r, EventType type, const char *reason, const char *pattern, ...)
{
    AUTO(char) *message = FORMAT_ARGUMENTS(pattern);
    events_record(r->manager->events, r->resource, r->object, type, reason, message);
}

static Outcome conclude(Reconcile *r, Health health, const char *reason, const char *message)
{
    status_mark(&r->status, health, reason, message);
    if (health != HEALTH_RECONCILING)
        status_answer_request(&r->status);
    return (Outcome){health == HEALTH_STALLED ? OUTCOME_STALLED : OUTCOME_DONE, NEVER};
}

Outcome outcome_ready(Reconcile *r, const char *reason, const char *pattern, ...)
{
    AUTO(char) *message = FORMAT_ARGUMENTS(pattern);
    return conclude(r, HEALTH_READY, reason, message);
}

Outcome outcome_waiting(Reconcile *r, const char *reason, const char *pattern, ...)
{
    AUTO(char) *message = FORMAT_ARGUMENTS(pattern);
    return conclude(r, HEALTH_RECONCILING, reason, message);
}

Outcome outcome_stalled(Reconcile *r, const char *reason, const char *pattern, ...)
{
    AUTO(char) *message = FORMAT_ARGUMENTS(pattern);
    return conclude(r, HEALTH_STALLED, reason, message);
}

Outcome outcome_retry(Reconcile *r, const char *reason)
{
    if (r->error.code != ERROR_CONFLICT && r->error.code != ERROR_CANCELLED)
        status_mark(&r->status, HEALTH_RECONCILING, reason, r->error.message);
    return (Outcome){OUTCOME_RETRY, NEVER};
}

Outcome outcome_from_error(Reconcile *r, const char *reason)
{
    if (r->error.code == ERROR_INVALID)
        return conclude(r, HEALTH_STALLED, reason, r->error.message);
    return outcome_retry(r, reason);
}

Outcome outcome_of_operation(Reconcile *r)
{
    Operation operation = operation_in(r->status.draft);
    if (operation.state == OPERATION_SUCCEEDED) {
        AUTO(char) *message = operation_success_text(operation.type, operation.description);
        return conclude(r, HEALTH_READY, operation.reason, message);
    }
    return conclude(r, operation.running ? HEALTH_RECONCILING : HEALTH_STALLED, operation.reason,
                    operation.description);
}

Outcome outcome_of_engine(Reconcile *r, EngineResult result)
{
    bool failed = result.state == ENGINE_DRIVER_FAILED || result.state == ENGINE_STORE_FAILED;
    Outcome outcome = result.state == ENGINE_ENDED ? outcome_of_operation(r)
                      : !failed                    ? outcome_unchanged()
                      : result.holds_off ? outcome_waiting(r, result.reason, "%s", r->error.message)
                                         : outcome_retry(r, result.reason);
    return outcome_after(outcome, result.again_in);
}

Outcome outcome_unchanged(void)
{
    return (Outcome){OUTCOME_DONE, NEVER};
}

Outcome outcome_after(Outcome outcome, Usec delay)
{
    outcome.after = MAX(MIN(outcome.after, delay), 0);
    return outcome;
}
