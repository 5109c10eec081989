#include "controller/status/status.h"

#include <ctype.h>

#include "base/log.h"
#include "base/text.h"
#include "controller/status/observer.h"
#include "controller/status/summary.h"

#define SAVE_ATTEMPTS 5

Status status_open(StatusWriter writer, const Resource *resource, json_t *object)
{
    json_t *found = json_object_get(object, "status");
    json_t *stored = json_is_object(found) ? json_incref(found) : json_object();
    return (Status){json_deep_copy(stored), writer, resource, json_incref(object), stored};
}

Status status_in_memory(void)
{
    return status_open((StatusWriter){0}, NULL, NULL);
}

void status_done(Status *status)
{
    json_decref(status->draft);
    json_decref(status->object);
    json_decref(status->stored);
    *status = (Status){0};
}

static const json_t *condition_in(const json_t *status, const char *type)
{
    return json_find(json_at(status, "conditions"), "type", type);
}

static json_t *make_condition(const Status *status, const char *type, bool holds,
                              const char *reason, const char *message)
{
    const char *value = holds ? "True" : "False";
    const json_t *old = condition_in(status->stored, type);
    TimeText now = time_text(clock_wall());
    const char *since =
        streq(json_text_at(old, "status"), value) ? json_text_at(old, "lastTransitionTime") : "";

    return json_pack("{ss ss ss so sI ss}", "type", type, "status", value, "reason", reason,
                     "message", json_clean_string(message, DESCRIPTION_MAX), "observedGeneration",
                     (json_int_t)json_int_at(status->object, "metadata.generation"),
                     "lastTransitionTime", text_or(since, now.text));
}

void status_mark(Status *status, Health health, const char *reason, const char *message)
{
    json_t *conditions =
        json_pack("[o]", make_condition(status, "Ready", health == HEALTH_READY, reason, message));
    if (health != HEALTH_READY) {
        const char *type = health == HEALTH_STALLED ? "Stalled" : "Reconciling";
        json_array_append_new(conditions, make_condition(status, type, true, reason, message));
    }
    json_put(status->draft, "conditions", conditions);
    json_put(status->draft, "observedGeneration",
             json_integer(json_int_at(status->object, "metadata.generation")));
}

const char *status_reason(const Status *status)
{
    return json_text_at(condition_in(status->draft, "Ready"), "reason");
}

static bool holds_now(const json_t *object, const char *type)
{
    const json_t *condition = condition_in(json_at(object, "status"), type);
    return streq(json_text_at(condition, "status"), "True") &&
           json_int_at(condition, "observedGeneration") ==
               json_int_at(object, "metadata.generation");
}

bool is_ready(const json_t *object)
{
    return holds_now(object, "Ready");
}

bool is_stalled(const json_t *object)
{
    return holds_now(object, "Stalled");
}

const char *ready_message(const json_t *object)
{
    return json_text_at(condition_in(json_at(object, "status"), "Ready"), "message");
}

bool status_has_request(const Status *status)
{
    const char *request = annotation_of(status->object, RECONCILE_AT_ANNOTATION);
    return *request && !streq(request, json_text_at(status->draft, "lastHandledReconcileAt"));
}

void status_answer_request(Status *status)
{
    if (status_has_request(status))
        json_put_text(status->draft, "lastHandledReconcileAt",
                      annotation_of(status->object, RECONCILE_AT_ANNOTATION));
}

static void announce(const Status *status, EventType type, const char *reason, const char *message)
{
    AUTO(char) *key = ref_key(ref_to(status->resource, status->object));
    log_write(type == EVENT_WARNING ? LOG_LEVEL_WARN : LOG_LEVEL_INFO, reason, "kind",
              status->resource->kind, "name", key, "description", message, NULL);
    events_record(status->writer.events, status->resource, status->object, type, reason, message);
}

/* The reason is a word such as ProvisionStarted or SyncFailed. One Event is enough for an operation
 * that starts and ends in one write. */
static void announce_transition(void *status, Transition transition, const Operation *operation)
{
    bool started = transition == TRANSITION_STARTED;
    if (started && !operation->running)
        return;
    AUTO(char) *reason = format("%s%s", operation->type,
                                started ? "Started" : operation_state_name(operation->state));
    reason[0] = (char)toupper((unsigned char)reason[0]);
    bool is_normal = started || operation->state == OPERATION_SUCCEEDED ||
                     streq(operation->reason, REASON_SUPERSEDED);
    announce(status, is_normal ? EVENT_NORMAL : EVENT_WARNING, reason, operation->description);
}

void status_announce(Status *status)
{
    const json_t *was_stalled = condition_in(status->stored, "Stalled");
    const json_t *stalled = condition_in(status->draft, "Stalled");
    if (!observe_transitions(status->stored, status->draft, announce_transition, status) &&
        stalled && !json_equal(json_at(stalled, "message"), json_at(was_stalled, "message")))
        announce(status, EVENT_WARNING, json_text_at(stalled, "reason"),
                 json_text_at(stalled, "message"));
}

void status_absorb(Status *status, const HttpReply *reply)
{
    Span text = {reply->body.data, reply->body.size}, metadata = scan_member(text, "metadata");
    Span finalizers = scan_member(metadata, "finalizers");
    AUTO(char) *version = scan_string(scan_member(metadata, "resourceVersion"));

    /* Without a version the next write would be unguarded; with the old one it merely conflicts. */
    if (!*version)
        return;
    json_put_text(status->object, "metadata.resourceVersion", version);
    json_put(status->object, "metadata.finalizers",
             finalizers.size ? json_loadb(finalizers.data, finalizers.size, 0, NULL) : NULL);

    if (status->writer.cache)
        cache_refresh(status->writer.cache, text);
}

static int write_draft(Status *status, Error *error)
{
    AUTO(json_t) *patch =
        json_pack("[{ss ss ss} {ss ss sO}]", "op", "replace", "path", "/metadata/resourceVersion",
                  "value", json_text_at(status->object, "metadata.resourceVersion"), "op", "add",
                  "path", "/status", "value", status->draft);
    KubeCall call = {"PATCH", ref_to(status->resource, status->object), "/status", patch,
                     JSON_PATCH};
    AUTO(HttpReply) reply = {0};
    if (kube_call(status->writer.kube, &call, &reply, error) < 0)
        return -1;
    status_absorb(status, &reply);
    return 0;
}

/* Moves to the live version after a conflict, unless what changed undermines the draft. */
static int rebase(Status *status, Error *error)
{
    KubeCall call = {.ref = ref_to(status->resource, status->object)};
    AUTO(HttpReply) reply = {0};
    if (kube_call(status->writer.kube, &call, &reply, error) < 0)
        return -1;

    Span live = {reply.body.data, reply.body.size}, text = scan_member(live, "status");
    AUTO(char) *uid = scan_string(scan_path(live, "metadata.uid"));
    AUTO(json_t) *stored = text.size ? json_loadb(text.data, text.size, 0, NULL) : json_object();
    bool begins = !streq(operation_in(status->stored).id, operation_in(status->draft).id);
    bool same_spec = scan_int(scan_path(live, "metadata.generation")) ==
                     json_int_at(status->object, "metadata.generation");

    if (!streq(uid, uid_of(status->object)))
        return fail(error, ERROR_NOT_FOUND, "%s was replaced", name_of(status->object));
    if (!json_equal(stored, status->stored) || (begins && !same_spec)) {
        if (status->writer.cache)
            cache_refresh(status->writer.cache, live);
        return fail(error, ERROR_CONFLICT, "%s has changed", name_of(status->object));
    }
    status_absorb(status, &reply);
    return 0;
}

static int save(Status *status, Error *error)
{
    Error problem;
    for (int attempt = 1; write_draft(status, &problem) < 0; attempt++)
        if (problem.code != ERROR_CONFLICT || attempt == SAVE_ATTEMPTS ||
            rebase(status, &problem) < 0) {
            status->gone = problem.code == ERROR_NOT_FOUND;
            error_prefix(&problem, "cannot write status");
            *error = status->failure = problem;
            return -1;
        }

    status->written = true;
    status_announce(status);
    return 0;
}

/* Completes the draft, and tells whether it says anything new. */
static bool needs_saving(Status *status)
{
    json_put(status->draft, "summary", summary_of(status->draft));
    return status->writer.kube && !json_equal(status->draft, status->stored);
}

int status_save_last(Status *status, Error *error)
{
    return needs_saving(status) ? save(status, error) : 0;
}

int status_save(Status *status, Error *error)
{
    if (!needs_saving(status))
        return 0;
    if (save(status, error) < 0)
        return -1;
    json_decref(status->stored);
    status->stored = json_deep_copy(status->draft);
    return 0;
}
