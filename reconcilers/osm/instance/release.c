#include "reconcilers/osm/instance/release.h"

#include <strings.h>

#include "base/text.h"
#include "reconcilers/osm/helm/chart.h"
#include "reconcilers/osm/helm/encoding.h"
#include "reconcilers/osm/helm/status.h"
#include "reconcilers/osm/helm/values.h"
#include "reconcilers/osm/instance/history.h"
#include "reconcilers/osm/instance/layout.h"

/* An action takes no extra key, and any extra parameter would reach Helm. But the lifecycle manager
 * removes this one, and takes any text other than "true", "yes" and "1" for false. */
#define NOTE_KEY "kdu_reuse_values"
#define NOTE_PREFIX "false; lastop carries over "

typedef struct {
    Release now;
    const json_t *instance, *vnfd;
    const char *member, *name;
    const char *first_model;
    json_t *first_values;
    json_t *helm_status; /* read at the first scaling step */
    /* What a rollback returns to, as {values, model, scaled, scaleUnknown}. NULL if that is
     * unknown. */
    json_t *previous;
} Replay;

void release_done(Release *release)
{
    json_decref(release->values);
    json_decref(release->scaled);
    json_decref(release->given);
    free(release->model);
    free(release->model_before_scaling);
}

void release_put_note(json_t *params, const json_t *kept, const json_t *scaled)
{
    AUTO(json_t) *note = json_pack("{sO sO}", "kept", kept, "scaled", scaled);
    AUTO(char) *text = json_print(note);
    json_put(params, NOTE_KEY, json_sprintf(NOTE_PREFIX "%s", text));
}

static json_t *note_in(const json_t *options)
{
    const char *text = json_text_at(options, NOTE_KEY);
    if (!starts_with(text, NOTE_PREFIX))
        return NULL;
    return json_read(text + strlen(NOTE_PREFIX), strlen(text) - strlen(NOTE_PREFIX), 0);
}

static bool is_on(const json_t *options, const char *key)
{
    const char *text = json_text_at(options, key);
    return !strcasecmp(text, "true") || !strcasecmp(text, "yes") || streq(text, "1");
}

static void replace_json(json_t **place, json_t *owned)
{
    json_decref(*place);
    *place = owned;
}

/* Helm's merge of reused values, in which null removes a key. */
static void reuse(json_t *values, const json_t *old)
{
    JSON_EACH_MEMBER(key, value, old) {
        json_t *own = json_object_get(values, key);
        if (!own)
            json_object_set_new(values, key, json_deep_copy(value));
        else if (json_is_null(own))
            json_object_del(values, key);
        else if (json_is_object(own))
            reuse(own, value);
    }
}

/* Makes a new revision of the release. */
static void deploy(Replay *replay, const json_t *values, const char *model, const json_t *scaled)
{
    Release *now = &replay->now;
    AUTO(json_t) *before = json_pack("{sO ss sO sb}", "values", now->values, "model", now->model,
                                     "scaled", now->scaled, "scaleUnknown", now->scale_unknown);
    replace_json(&now->values, json_deep_copy(values));
    replace_string(&now->model, xstrdup(model));
    replace_string(&now->model_before_scaling, NULL);
    replace_json(&now->scaled, json_is_object(scaled) ? json_deep_copy(scaled) : json_object());
    replace_json(&replay->previous, now->uncertain ? NULL : TAKE(before));
}

/* A failure leaves revisions of its own, even if Helm undid it. */
static void replay_failure(Replay *replay, const json_t *operation)
{
    replay->now.uncertain |= !history_was_rolled_back(operation);
    replace_json(&replay->previous, NULL);
}

static void add_given(json_t *given, const json_t *values, const json_t *note)
{
    AUTO(json_t) *paths = values_paths(values);
    JSON_EACH(path, note ? paths : NULL)
        if (!json_contains(json_at(note, "kept"), json_text(path)) &&
            !json_is_null(json_object_get(json_at(note, "scaled"), json_text(path))) &&
            !json_contains(given, json_text(path)))
            json_array_append(given, path);
}

static json_t *scaled_without(const json_t *scaled, const json_t *values)
{
    json_t *rest = json_object();
    JSON_EACH_MEMBER(path, count, scaled)
        if (!values_get(values, path))
            json_object_set(rest, path, count);
    return rest;
}

static void replay_upgrade(Replay *replay, const json_t *operation)
{
    Release *now = &replay->now;
    AUTO(json_t) *values = history_params(operation);
    AUTO(json_t) *options = ns_extract_upgrade_options(values);
    AUTO(json_t) *note = note_in(options);
    AUTO(json_t) *first = json_deep_copy(replay->first_values);
    bool resets = is_on(options, "kdu_reset_values");
    if (!resets)
        json_object_update_missing(values, first);
    AUTO(json_t) *scaled =
        resets ? json_deep_copy(json_at(note, "scaled")) : scaled_without(now->scaled, values);

    now->failure = history_succeeded(operation) ? NULL : operation;
    now->failures = now->failure ? now->failures + 1 : 0;
    if (now->failure && history_was_rolled_back(operation)) {
        replay_failure(replay, operation);
    } else if (now->failure) {
        /* Helm's status may show this upgrade's counts, so only those that it carried over stay. */
        replay_failure(replay, operation);
        replace_json(&now->scaled, json_is_object(scaled) ? TAKE(scaled) : json_object());
        now->scale_unknown &= !resets;
    } else {
        AUTO(char) *unpinned = chart_unpinned(replay->first_model);
        add_given(now->given, values, note);
        if (!resets)
            reuse(values, now->values);
        deploy(replay, values, text_or(json_text_at(options, "kdu_model"), unpinned), scaled);
        now->sent = json_at(operation, "operationParams.primitive_params");
        now->uncertain &= !resets;
        now->scale_unknown &= !resets;
    }
}

static void replay_rollback(Replay *replay, const json_t *operation)
{
    AUTO(json_t) *previous = json_incref(replay->previous);
    if (!history_succeeded(operation) || !previous) {
        replay->now.uncertain = true;
        return;
    }
    deploy(replay, json_at(previous, "values"), json_text_at(previous, "model"),
           json_at(previous, "scaled"));
    replay->now.scale_unknown = json_bool_at(previous, "scaleUnknown");
}

/* The operation does not say what count it set, nor under which of two keys, so Helm is asked.
 * Returns whether it has one. */
static bool take_count(Replay *replay, const char *resource)
{
    static const char *const keys[] = {"replicaCount", "replicas"};
    Release *now = &replay->now;
    bool found = false;
    for (size_t i = 0; i < COUNT(keys); i++) {
        AUTO(char) *path = format("%s%s%s", resource, *resource ? "." : "", keys[i]);
        json_t *count = values_get(json_at(replay->helm_status, "config"), path);
        if (!json_is_integer(count))
            continue;
        if (!json_object_get(now->scaled, path))
            json_object_set(now->scaled, path, values_get(now->values, path) ?: json_null());
        values_put(now->values, path, json_incref(count));
        found = true;
    }
    return found;
}

/* A scaling step upgrades the release to the chart as the instance's creation named it. One that
 * fails has most often reached a limit and done nothing. */
static void replay_scale(Replay *replay, const json_t *operation, const char *aspect)
{
    Release *now = &replay->now;
    AUTO(json_t) *resources = layout_scaled_resources(replay->vnfd, aspect, replay->name);
    if (json_array_size(resources) == 0)
        return;

    AUTO(json_t) *values = json_incref(now->values);
    AUTO(json_t) *scaled = json_incref(now->scaled);
    AUTO(char) *model = xstrdup(now->model_before_scaling ?: now->model);
    if (history_succeeded(operation)) {
        deploy(replay, values, replay->first_model, scaled);
        if (!chart_floats(model) && !streq(model, replay->first_model))
            now->model_before_scaling = TAKE(model);
    } else if (history_was_interrupted(operation)) {
        replay_failure(replay, operation);
    }

    if (!replay->helm_status)
        replay->helm_status = helm_status_of(replay->instance, replay->member, replay->name);
    JSON_EACH(resource, resources)
        if (!take_count(replay, json_text(resource)) && history_succeeded(operation))
            now->scale_unknown = true;
}

static void replay_operation(Replay *replay, const json_t *operation)
{
    const char *type = history_type(operation);
    const json_t *step = json_at(operation, "operationParams.scaleVnfData.scaleByStepData");
    bool is_own = history_is_about(operation, replay->member, replay->name);
    if (is_own && streq(type, "upgrade")) {
        replay_upgrade(replay, operation);
    } else if (is_own && streq(type, "rollback")) {
        replay_rollback(replay, operation);
    } else if (streq(json_text_at(step, "member-vnf-index"), replay->member)) {
        if (*replay->first_model) /* and not a Juju bundle */
            replay_scale(replay, operation, json_text_at(step, "scaling-group-descriptor"));
    } else if (streq(type, "instantiate") && history_succeeded(operation)) {
        deploy(replay, replay->first_values, replay->first_model, NULL);
        replay->now.uncertain = replay->now.scale_unknown = false;
    }
}

Release release_replay(const NsFacts *facts, const json_t *function, const json_t *kdur)
{
    const char *chart = json_text_at(kdur, "helm-chart");
    AUTO(char) *member = layout_member_of(function);
    AUTO(json_t) *first = helm_values_decode(json_at(kdur, "additionalParams"));
    json_decref(ns_extract_upgrade_options(first));
    Replay replay = {
        .now = {json_deep_copy(first), xstrdup(chart), json_object(), json_array(),
                json_at(kdur, "additionalParams")},
        .instance = facts->instance,
        .vnfd = json_object_get(facts->vnfds, json_text_at(function, "vnfd-ref")),
        .member = member,
        .name = json_text_at(kdur, "kdu-name"),
        .first_model = chart,
        .first_values = first,
    };
    JSON_EACH(operation, facts->operations)
        replay_operation(&replay, operation);
    json_decref(replay.helm_status);
    json_decref(replay.previous);
    return replay.now;
}
