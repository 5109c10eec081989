#include "controller/operation/operation.h"

#include "base/random.h"
#include "base/text.h"

static json_t *array_at(json_t *parent, const char *key)
{
    if (!json_is_array(json_at(parent, key)))
        json_put(parent, key, json_array());
    return json_at(parent, key);
}

static void add_to_timeline(json_t *last, const char *description, const char *now)
{
    json_t *timeline = array_at(last, "timeline");
    AUTO(json_t) *text = json_clean_string(description, TIMELINE_ENTRY_MAX);
    const json_t *newest = json_array_get(timeline, json_array_size(timeline) - 1);
    if (json_equal(json_at(newest, "description"), text))
        return;

    json_array_append_new(timeline, json_pack("{ss sO}", "at", now, "description", text));
    while (json_array_size(timeline) > TIMELINE_MAX)
        json_array_remove(timeline, 0);
}

/* Timestamps move only with something else, so saying the same again costs no write. */
static void update(Status *status, OperationState state, const char *reason, int progress,
                   const char *description)
{
    json_t *last = json_at(status->draft, "lastOperation");
    AUTO(json_t) *fields =
        json_pack("{ss ss so}", "state", operation_state_name(state), "reason", reason,
                  "description", json_clean_string(description, DESCRIPTION_MAX));
    if (progress != NO_PROGRESS)
        json_put(fields, "progress", json_integer(MIN(MAX(progress, 0), 100)));

    AUTO(json_t) *before = json_copy(last);
    json_object_update(last, fields);
    if (last && !json_equal(before, last)) {
        TimeText now = time_text(clock_wall());
        json_put_text(last, "updatedAt", now.text);
        if (state > OPERATION_IN_PROGRESS)
            json_put_text(last, "finishedAt", now.text);
        add_to_timeline(last, json_text_at(fields, "description"), now.text);
    }

    if (state <= OPERATION_IN_PROGRESS)
        status_mark(status, HEALTH_RECONCILING, json_text_at(fields, "reason"),
                    json_text_at(fields, "description"));
}

void operation_begin(Status *status, const char *type, const char *description)
{
    /* The arguments may point into the operation that is being replaced. */
    AUTO(json_t) *previous = json_incref(json_at(status->draft, "lastOperation"));
    if (previous) {
        json_t *history = array_at(status->draft, "history");
        json_put(previous, "timeline", NULL);
        json_array_insert(history, 0, previous);
        while (json_array_size(history) > HISTORY_MAX)
            json_array_remove(history, HISTORY_MAX);
    }

    json_put(status->draft, "lastOperation",
             json_pack("{ss ss sI ss}", "id", random_uuid().text, "type", type, "generation",
                       (json_int_t)json_int_at(status->object, "metadata.generation"), "startedAt",
                       time_text(clock_wall()).text));
    operation_describe(status, "Running", NO_PROGRESS, description);
    status_answer_request(status);
}

void operation_describe(Status *status, const char *reason, int progress, const char *description)
{
    update(status, OPERATION_IN_PROGRESS, reason, progress, description);
}

void operation_queue(Status *status, const char *reason, const char *description)
{
    update(status, OPERATION_QUEUED, reason, NO_PROGRESS, description);
}

char *operation_success_text(const char *type, const char *description)
{
    int progress = progress_in(description);
    bool is_final = *description && (progress == NO_PROGRESS || progress == 100);
    return is_final ? xstrdup(description) : format("%s succeeded", type);
}

void operation_finish(Status *status, OperationState state, const char *reason,
                      const char *description)
{
    if (state == OPERATION_SUCCEEDED) {
        AUTO(char) *text = operation_success_text(operation_in(status->draft).type, description);
        update(status, state, reason, 100, text);
        return;
    }
    if (json_int_at(status->draft, "lastOperation.progress") == 100)
        json_put(status->draft, "lastOperation.progress", NULL);
    update(status, state, reason, NO_PROGRESS, description);
}
