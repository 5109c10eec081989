/* ServiceOffering: says whether it can be used, and removes what nobody offers or uses. */

#include "reconcilers/services/catalog/offering.h"
#include "reconcilers/services/catalog/source.h"

/* An instance that has just chosen what is now removed gets this long to show that in status. */
#define REMOVAL_GRACE (3 * SECONDS)

/* An instance that is changing to a plan has not pinned it yet. */
static bool is_used(Reconcile *r, const json_t *plan)
{
    AUTO(Objects) users =
        cache_select(manager_cache(r->manager, &SERVICE_INSTANCE), &BY_OFFERING, r->name);
    for (size_t i = 0; i < users.count; i++) {
        AUTO(char) *text = object_text(users.items[i]);
        AUTO(char) *pinned = scan_string(scan_path(span_of(text), "status.plan.id"));
        AUTO(char) *wanted = scan_string(scan_path(span_of(text), "spec.plan"));
        if (plan_answers_to(plan, pinned) || plan_answers_to(plan, wanted))
            return true;
    }
    return false;
}

static int replace(Reconcile *r, const char *path, json_t *owned)
{
    AUTO(json_t) *changed = json_deep_copy(r->object);
    json_put(changed, path, owned);
    return kube_update(r->kube, r->resource, changed, NULL, &r->error);
}

static int drop_unused_plans(Reconcile *r)
{
    const json_t *plans = json_at(r->spec, "plans");
    AUTO(json_t) *kept = json_array();
    JSON_EACH(plan, plans)
        if (!json_bool_at(plan, "removed") ||
            (reconcile_count(r, &SERVICE_INSTANCE, &BY_OFFERING, r->name) > 0 && is_used(r, plan)))
            json_array_append(kept, plan);
    return json_array_size(kept) == json_array_size(plans) ? 0
                                                           : replace(r, "spec.plans", TAKE(kept));
}

static Usec grace_left(const Reconcile *r)
{
    const json_t *stalled = json_find(json_at(r->status.draft, "conditions"), "type", "Stalled");
    Usec since = json_time_at(stalled, "lastTransitionTime", clock_wall());
    return MIN(since + REMOVAL_GRACE - clock_wall(), REMOVAL_GRACE);
}

static Outcome retire(Reconcile *r)
{
    if (!json_bool_at(r->spec, "removed"))
        return replace(r, "spec.removed", json_true()) < 0 ? outcome_retry(r, "CannotRemove")
                                                           : outcome_unchanged();

    Outcome removed =
        outcome_stalled(r, "Removed", "no longer offered; kept while instances use it");
    if (reconcile_count(r, &SERVICE_INSTANCE, &BY_OFFERING, r->name) > 0)
        return removed;
    if (grace_left(r) > 0)
        return outcome_after(removed, grace_left(r));
    if (kube_delete(r->kube, ref_to(r->resource, r->object), uid_of(r->object), &r->error) < 0)
        return outcome_retry(r, "CannotRemove");
    return removed;
}

Outcome offering_reconcile(Reconcile *r)
{
    Ref from = source_of(r->object);
    AUTO(json_t) *source = reconcile_get(r, from);
    if (from.resource == &SERVICE_BROKER)
        json_put(r->status.draft, "inUse",
                 reconcile_count(r, &SERVICE_INSTANCE, &BY_OFFERING, r->name) ? json_true() : NULL);

    if (!source || is_deleting(source) || json_bool_at(r->spec, "removed"))
        return retire(r);
    if (is_stalled(source) || !source_is_reflected(source, r->object))
        return outcome_waiting(r, "SourceNotReady", "%s %s is not ready", from.resource->kind,
                               from.name);
    if (drop_unused_plans(r) < 0)
        return outcome_retry(r, "CannotRemove");

    AUTO(json_t) *on_offer = plans_on_offer(r->object);
    size_t plans = json_array_size(on_offer);
    return outcome_ready(r, "Available", "%zu plan%s from %s %s", plans, plans == 1 ? "" : "s",
                         from.resource->kind, from.name);
}
