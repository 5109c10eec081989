#include "reconcilers/osm/history.h"

#include <inttypes.h>
#include <strings.h>

#include "base/text.h"
#include "reconcilers/osm/layout.h"
#include "reconcilers/osm/values.h"

/* By default OSM gives an operation an hour to get its turn, and two to deploy. */
#define RUNNING_MAX (6 * HOURS)

void release_done(Release *release)
{
    json_decref(release->values);
    free(release->model);
    free(release->pin);
}

static bool has_ended(const json_t *operation)
{
    return !list_contains("STARTING,PROCESSING,ROLLING_BACK",
                          json_text_at(operation, "operationState"));
}

bool history_is_running(const json_t *operation, Usec wall)
{
    double started = json_number_value(json_at(operation, "startTime")) * SECONDS;
    return operation && !has_ended(operation) && (double)wall < started + RUNNING_MAX;
}

bool history_succeeded(const json_t *operation)
{
    return streq(json_text_at(operation, "operationState"), "COMPLETED");
}

const char *history_type(const json_t *operation)
{
    return text_or(json_text_at(operation, "operationParams.primitive"),
                   text_or(json_text_at(operation, "lcmOperationType"), "operation"));
}

json_t *history_params(const json_t *operation)
{
    return values_decode(json_at(operation, "operationParams.primitive_params"));
}

static bool is_on(const json_t *controls, const char *key, const char *fallback)
{
    const char *text = text_or(json_text_at(controls, key), fallback);
    return !strcasecmp(text, "true") || !strcasecmp(text, "yes") || streq(text, "1");
}

/* Helm's merge of reused values, in which null removes a key. */
static void reuse(json_t *values, const json_t *old)
{
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)old, key, value) {
        json_t *own = json_object_get(values, key);
        if (!own)
            json_object_set_new(values, key, json_deep_copy(value));
        else if (json_is_null(own))
            json_object_del(values, key);
        else if (json_is_object(own))
            reuse(own, value);
    }
}

typedef struct {
    Release now;
    const char *chart; /* these two as at creation */
    json_t *first_values;
    json_t *previous; /* {values, model}: what a rollback returns to */
} Replay;

static void remember(Replay *replay)
{
    json_decref(replay->previous);
    replay->previous =
        json_pack("{sO ss}", "values", replay->now.values, "model", replay->now.model);
}

static void deploy(Replay *replay, json_t *owned_values, char *owned_model)
{
    remember(replay);
    json_decref(replay->now.values);
    replay->now.values = owned_values;
    replace_string(&replay->now.model, owned_model);
    replay->now.uncertain = false;
}

static void replay_upgrade(Replay *replay, const json_t *operation)
{
    AUTO(json_t) *values = history_params(operation);
    AUTO(json_t) *controls = ns_take_controls(values);
    replay->now.failure = history_succeeded(operation) ? NULL : operation;
    if (replay->now.failure) {
        replay->now.uncertain |= !is_on(controls, "kdu_atomic_upgrade", "true");
        return;
    }

    if (!is_on(controls, "kdu_reset_values", "false")) {
        AUTO(json_t) *first = json_deep_copy(replay->first_values);
        json_object_update_missing(values, first);
        reuse(values, replay->now.values);
    }
    const char *chart = replay->chart, *model = json_text_at(controls, "kdu_model");
    if (*model)
        replace_string(&replay->now.pin, xstrdup(model));
    size_t unpinned = layout_is_pinned(chart) ? strcspn(chart, ":") : strlen(chart);
    deploy(replay, TAKE(values), *model ? xstrdup(model) : xstrndup(chart, unpinned));
}

Release history_release(const json_t *operations, const char *member, const json_t *kdur)
{
    const char *chart = json_text_at(kdur, "helm-chart");
    AUTO(json_t) *first = values_decode(json_at(kdur, "additionalParams"));
    json_decref(ns_take_controls(first));
    Replay replay = {
        {json_incref(first), xstrdup(chart), layout_is_pinned(chart) ? xstrdup(chart) : NULL},
        chart,
        first};

    JSON_EACH(operation, operations) {
        const json_t *given = json_at(operation, "operationParams");
        const char *type = history_type(operation);
        bool is_own = streq(json_text_at(given, "member_vnf_index"), member) &&
                      streq(json_text_at(given, "kdu_name"), json_text_at(kdur, "kdu-name"));
        if (is_own && streq(type, "upgrade"))
            replay_upgrade(&replay, operation);
        else if (streq(type, "instantiate") && history_succeeded(operation))
            deploy(&replay, json_incref(first), xstrdup(chart));
        else if (is_own && streq(type, "rollback") && history_succeeded(operation) &&
                 replay.previous)
            deploy(&replay, json_incref(json_at(replay.previous, "values")),
                   xstrdup(json_text_at(replay.previous, "model")));
    }
    json_decref(replay.previous);
    return replay.now;
}

static char *describe_ending(const json_t *operation, const char *subject, const char *detail)
{
    if (!has_ended(operation))
        return format("%s never ended in OSM", subject);
    if (!history_succeeded(operation))
        return format("%s failed: %s", subject,
                      text_or(json_text_at(operation, "errorMessage"),
                              text_or(detail, json_text_at(operation, "operationState"))));

    const json_t *result = json_at(operation, "detailed-status");
    if (json_is_integer(result))
        return format("%s completed: Helm revision %" JSON_INTEGER_FORMAT, subject,
                      json_integer_value(result));
    return format("%s completed", subject);
}

char *history_describe(const json_t *operation, const json_t *instance)
{
    const char *kdu = json_text_at(operation, "operationParams.kdu_name");
    const char *detail = json_text_at(operation, "detailed-status");
    const char *stage = json_text_at(operation, "stage");
    int64_t ahead = json_int_at(operation, "queuePosition");
    AUTO(char) *subject = format("%s%s%s", history_type(operation), *kdu ? " of " : "", kdu);

    if (!history_is_running(operation, clock_wall()))
        return describe_ending(operation, subject, detail);
    if (ahead > 0)
        return format("%s: queued in OSM behind %" PRId64 " other operation%s", subject, ahead,
                      ahead == 1 ? "" : "s");
    if (*stage)
        return text_trim(format("%s %s", strstr(detail, stage) ? "" : stage, detail));

    /* An action has no stages. Only its instance shows that it has begun. */
    bool begun =
        streq(json_text_at(instance, "currentOperationID"), json_text_at(operation, "_id"));
    return format("%s: %s", subject,
                  begun ? json_text_at(instance, "currentOperation") : "accepted by OSM");
}

int history_progress(const json_t *operation)
{
    const char *stage = json_text_at(operation, "stage");
    char *rest = NULL;
    long number = starts_with(stage, "Stage ") ? strtol(stage + strlen("Stage "), &rest, 10) : 0;
    long count = number > 0 && *rest == '/' ? strtol(rest + 1, NULL, 10) : 0;
    return number > 0 && number <= count && count < 100 ? (int)(100 * (number - 1) / count) : -1;
}
