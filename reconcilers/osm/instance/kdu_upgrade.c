#include "reconcilers/osm/instance/kdu_upgrade.h"

#include "base/buf.h"
#include "base/text.h"
#include "reconcilers/osm/helm/chart.h"
#include "reconcilers/osm/helm/encoding.h"
#include "reconcilers/osm/helm/status.h"
#include "reconcilers/osm/helm/values.h"
#include "reconcilers/osm/instance/layout.h"

typedef struct {
    const KduTarget *target;
    KduUpgrade *upgrade;
    const char *member, *name;
    const char *prefix; /* "member/kdu: " */
    const json_t *kdu;  /* in the spec, or NULL */
    json_t *values;     /* to send */
    json_t *changes;    /* paths */
    json_t *scaled;     /* what stays of the release's */
} Plan;

void kdu_upgrade_done(KduUpgrade *upgrade)
{
    release_done(&upgrade->release);
    json_decref(upgrade->changes);
    json_decref(upgrade->kept);
    json_decref(upgrade->scaled);
    free(upgrade->summary);
    json_decref(upgrade->request);
    free(upgrade->obstacle_message);
}

static void add_prefixed(json_t *list, const Plan *plan, const char *path)
{
    json_array_append_new(list, json_sprintf("%s%s", plan->prefix, path));
}

/* A count that the spec has changed needs an upgrade even if it is in force already, since only
 * OSM's history remembers what was asked for. */
static void keep_scaled_counts(const Plan *plan)
{
    const Release *release = &plan->upgrade->release;
    JSON_EACH_MEMBER(path, asked_then, release->scaled) {
        json_t *asked = values_get(plan->values, path) ?: json_null();
        json_t *count = values_get(release->values, path);
        bool is_left_alone =
            plan->target->is_adopted && json_is_null(asked) && !json_contains(release->given, path);
        if (count && (values_equal(asked, asked_then) || is_left_alone)) {
            json_object_set(plan->scaled, path, asked);
            values_put(plan->values, path, json_incref(count));
            add_prefixed(plan->upgrade->scaled, plan, path);
        } else {
            json_array_append_new(plan->changes, json_string(path));
        }
    }
}

/* Adds the values of an adopted instance that lastop never set, and returns their paths. */
static json_t *keep_adopted_values(const Plan *plan)
{
    const Release *release = &plan->upgrade->release;
    AUTO(json_t) *paths = values_paths(release->values);
    json_t *kept = json_array();
    JSON_EACH(item, plan->target->is_adopted ? paths : NULL) {
        const char *path = json_text(item);
        AUTO(char) *shown = format("%s%s", plan->prefix, path);
        bool is_foreign = plan->target->kept ? json_contains(plan->target->kept, shown)
                                             : !json_contains(release->given, path);
        if (is_foreign && values_add(plan->values, path, values_get(release->values, path))) {
            json_array_append(kept, item);
            add_prefixed(plan->upgrade->kept, plan, path);
        }
    }
    return kept;
}

/* Any upgrade corrects all values that Helm misread. But a value that the spec does not give, and
 * that is only kept, does not make an upgrade due. */
static void add_misread_values(const Plan *plan, bool is_due)
{
    AUTO(json_t) *keys = helm_values_misread(plan->upgrade->release.sent);
    JSON_EACH(key, keys) {
        const json_t *given = json_object_get(json_at(plan->kdu, "params"), json_text(key));
        if (json_object_get(plan->values, json_text(key)) &&
            (is_due || helm_value_needs_encoding(given)) &&
            !json_contains(plan->changes, json_text(key)))
            json_array_append(plan->changes, key);
    }
}

/* The `kdu_model` that the spec asks for, or NULL if it leaves the chart as it runs. A change of
 * chart that scaling has caused is undone. */
static char *asked_model(const Plan *plan)
{
    const Release *release = &plan->upgrade->release;
    const char *last = release->model_before_scaling ?: release->model;
    AUTO(char) *model = layout_model(plan->kdu, last);
    AUTO(char) *chart = chart_unpinned(last);
    if (model && !streq(model, chart))
        return TAKE(model);
    return release->model_before_scaling ? xstrdup(last) : NULL;
}

/* The `kdu_model` that keeps the chart as it runs, or "" if that needs none. Without a version,
 * Helm would take the newest. NULL if the version is unknown. */
static char *running_model(const Plan *plan)
{
    const char *model = plan->upgrade->release.model;
    if (!chart_floats(model) || streq(json_text_at(plan->kdu, "chartVersion"), CHART_NEWEST)) {
        bool is_implied = streq(model, json_text_at(plan->target->kdur, "helm-chart"));
        return xstrdup(is_implied && !chart_is_from_repository(model) ? "" : model);
    }
    if (!chart_is_from_repository(model))
        return NULL;

    AUTO(char) *chart = chart_unpinned(model);
    AUTO(json_t) *status = helm_status_of(plan->target->facts->instance, plan->member, plan->name);
    AUTO(char) *version = helm_status_chart_version(status, strchr(chart, '/') + 1);
    return version ? format("%s:%s", chart, version) : NULL;
}

static void find_obstacle(const Plan *plan, const char *model)
{
    KduUpgrade *upgrade = plan->upgrade;
    const char *running = upgrade->release.model;
    if (!model) {
        upgrade->obstacle = "ChartVersionUnknown";
        upgrade->obstacle_message = format(
            "OSM does not tell which version of %s the KDU %s runs, and an upgrade would take the "
            "newest; give it %s, or chartVersion \"" CHART_NEWEST "\" for the newest",
            running, plan->name,
            chart_is_from_repository(running) ? "a chartVersion" : "a kdu_model with a tag");
    } else if (upgrade->release.scale_unknown) {
        upgrade->obstacle = "ScaleUnknown";
        upgrade->obstacle_message =
            format("OSM has scaled the KDU %s without recording the replica count, which an "
                   "upgrade would undo; scale it once more in OSM",
                   plan->name);
    }
}

static char *summarize(const Plan *plan, const char *new_model)
{
    AUTO(Buf) text = buf_make(BUF_UNLIMITED);
    AUTO(char) *changes = json_join(plan->changes, NULL, BUF_UNLIMITED);
    buf_add_text(&text, plan->name);
    if (new_model)
        buf_printf(&text, " to %s", new_model);
    if (*changes)
        buf_printf(&text, ": %s", changes);
    if (plan->upgrade->release.uncertain)
        buf_add_text(&text, " (after a failure, its values are unknown and all are sent again)");
    return buf_steal(&text);
}

/* All values are sent, and Helm is told to reset the rest, or a removed one would stay. */
static json_t *make_request(const Plan *plan, const char *model, const json_t *kept)
{
    json_t *params = helm_values_encode(plan->values, HELM_UPGRADE);
    json_put_text(params, "kdu_reset_values", "true");
    json_put_text(params, "kdu_model", model);
    json_put_text(params, "kdu_atomic_upgrade", json_text_at(plan->kdu, "atomic"));
    if (plan->target->is_adopted || json_object_size(plan->scaled))
        release_put_note(params, kept, plan->scaled);
    return json_pack("{ss ss ss so}", "member_vnf_index", plan->member, "kdu_name", plan->name,
                     "primitive", "upgrade", "primitive_params", params);
}

KduUpgrade kdu_upgrade_plan(const KduTarget *target)
{
    KduUpgrade upgrade = {release_replay(target->facts, target->function, target->kdur),
                          json_array(), json_array(), json_array()};
    const char *name = json_text_at(target->kdur, "kdu-name");
    AUTO(char) *member = layout_member_of(target->function);
    AUTO(char) *prefix = format("%s/%s: ", member, name);
    const json_t *kdu = ns_find_kdu(target->desired->kdus, member, name);
    AUTO(json_t) *values = kdu ? json_deep_copy(json_at(kdu, "params")) : json_object();
    AUTO(json_t) *changes = json_array();
    AUTO(json_t) *scaled = json_object();
    Plan plan = {target, &upgrade, member, name, prefix, kdu, values, changes, scaled};

    keep_scaled_counts(&plan);
    AUTO(json_t) *kept = keep_adopted_values(&plan);
    values_add_differences(changes, values, upgrade.release.values);

    AUTO(char) *model = asked_model(&plan);
    bool moves = model && !streq(model, upgrade.release.model);
    bool is_due = json_array_size(changes) > 0 || moves || upgrade.release.uncertain;
    add_misread_values(&plan, is_due);
    JSON_EACH(path, changes)
        add_prefixed(upgrade.changes, &plan, json_text(path));
    if (!is_due && json_array_size(changes) == 0)
        return upgrade;

    upgrade.only_resends = !is_due;
    model = model ?: running_model(&plan);
    upgrade.summary = summarize(&plan, moves ? model : NULL);
    upgrade.request = make_request(&plan, model, kept);
    find_obstacle(&plan, model);
    return upgrade;
}
