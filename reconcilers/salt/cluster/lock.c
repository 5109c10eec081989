#include "reconcilers/salt/cluster/lock.h"

#include "base/text.h"
#include "controller/status/last_operation.h"
#include "watch/kube/resource.h"

static Operation operation_of(const json_t *action)
{
    return operation_in(json_at(action, "status"));
}

static bool has_ended(const json_t *action)
{
    return operation_of(action).state > OPERATION_IN_PROGRESS;
}

/* One that is deleted before it has been seen gets no operation, and so no end. */
static bool is_open(const json_t *action)
{
    return !has_ended(action) && (operation_of(action).running || !is_deleting(action));
}

int64_t action_sequence(const json_t *action)
{
    int64_t sequence = json_int_at(action, "status.sequence");
    if (sequence == 0)
        (void)text_to_int(json_text_at(action, "metadata.resourceVersion"), 0, INT64_MAX,
                          &sequence);
    return sequence;
}

bool lock_is_held_by(const json_t *cluster, const json_t *action)
{
    return streq(json_text_at(cluster, "status.currentAction.uid"), uid_of(action));
}

bool action_awaits_acknowledgement(const json_t *action)
{
    OperationState state = operation_of(action).state;
    return (state == OPERATION_FAILED || state == OPERATION_UNKNOWN) &&
           !json_bool_at(action, "spec.acknowledged") && !is_deleting(action);
}

bool action_holds_queue(const json_t *action)
{
    return action_awaits_acknowledgement(action) && !json_bool_at(action, "spec.preview");
}

bool action_needs_no_lock(const json_t *action, const json_t *status)
{
    return is_deleting(action) ||
           (json_bool_at(action, "spec.cancel") && !json_bool_at(status, "restored"));
}

Usec action_window_left(const json_t *spec, const json_t *status, Usec wall)
{
    Usec closes = 0;
    return !json_bool_at(status, "restored") && time_parse(json_text_at(spec, "notAfter"), &closes)
               ? closes - wall
               : NEVER;
}

/* An action that is scheduled for next week does not hold up today's. */
static Usec arrival_of(const json_t *action)
{
    return MAX(json_time_at(action, "metadata.creationTimestamp", 0),
               json_time_at(action, "spec.notBefore", 0));
}

static int compare_arrivals(const json_t *a, const json_t *b)
{
    if (arrival_of(a) != arrival_of(b))
        return arrival_of(a) < arrival_of(b) ? -1 : 1;
    if (action_sequence(a) != action_sequence(b))
        return action_sequence(a) < action_sequence(b) ? -1 : 1;
    return strcmp(name_of(a), name_of(b));
}

/* A new array of those that have not ended, in order. */
static json_t *unfinished(const json_t *actions)
{
    AUTO(json_t) *line = json_array();
    JSON_EACH(action, actions)
        if (is_open(action))
            json_array_append(line, action);
    return json_sorted(line, NULL, compare_arrivals);
}

/* A hold that the status has on record is lifted only by a person, even if it is a preview's. */
static bool keeps_lock(const json_t *status, const json_t *action)
{
    return is_open(action) || action_holds_queue(action) ||
           (action_awaits_acknowledgement(action) &&
            json_find(json_at(status, "recentActions"), "uid", uid_of(action)));
}

/* It looks beyond status.currentAction, since a restore from a backup loses that. */
static const json_t *find_holder(const json_t *status, const json_t *actions)
{
    const json_t *named =
        json_find(actions, "metadata.uid", json_text_at(status, "currentAction.uid"));
    if (named && keeps_lock(status, named))
        return named;
    JSON_EACH(action, actions)
        if (action_holds_queue(action) || (is_open(action) && json_at(action, "status.cluster")))
            return action;
    return NULL;
}

static json_t *summarise(const json_t *action)
{
    const json_t *last = json_at(action, "status.lastOperation");
    json_t *entry = json_pack(
        "{ss ss ss ss so ss}", "name", name_of(action), "uid", uid_of(action), "type",
        json_text_at(action, "spec.type"), "state", json_text_at(last, "state"), "description",
        json_clean_string(json_text_at(last, "description"), TIMELINE_ENTRY_MAX), "finishedAt",
        json_text_at(last, "finishedAt"));
    json_put_text(
        entry, "startedAt",
        json_text_at(json_array_get(json_at(action, "status.runnerJobs"), 0), "createdAt"));
    return entry;
}

/* Ties go by name, so that an entry which has dropped off the end never comes back. */
static bool is_newer(const json_t *a, const json_t *b)
{
    int order = strcmp(json_text_at(a, "finishedAt"), json_text_at(b, "finishedAt"));
    return (order ?: strcmp(json_text_at(a, "name"), json_text_at(b, "name"))) > 0;
}

static void remember(json_t *status, const json_t *action)
{
    json_t *recent = json_ensure_array(status, "recentActions");
    if (json_find(recent, "uid", uid_of(action)))
        return;

    json_t *entry = summarise(action);
    size_t at = 0;
    while (at < json_array_size(recent) && !is_newer(entry, json_array_get(recent, at)))
        at++;
    json_array_insert_new(recent, at, entry);
    json_array_remove(recent, RECENT_ACTIONS_MAX);
}

Usec lock_update(json_t *status, const json_t *actions, bool suspended, Usec wall)
{
    const json_t *holder = find_holder(status, actions);
    JSON_EACH(action, actions)
        if (has_ended(action))
            remember(status, action);

    AUTO(json_t) *line = unfinished(actions);
    const json_t *next = json_array_get(line, 0);
    Usec due = next && !holder && !suspended ? json_time_at(next, "spec.notBefore", 0) : NEVER;
    if (due <= wall)
        holder = next;
    json_put(status, "currentAction",
             holder ? json_pack("{ss ss}", "name", name_of(holder), "uid", uid_of(holder)) : NULL);

    AUTO(json_t) *pending = json_array();
    JSON_EACH(action, line)
        if (action != holder && json_array_size(pending) < PENDING_ACTIONS_SHOWN)
            json_array_append_new(pending, json_string(name_of(action)));
    json_put(status, "pendingActions", json_array_size(pending) ? TAKE(pending) : NULL);
    return holder ? NEVER : due;
}
