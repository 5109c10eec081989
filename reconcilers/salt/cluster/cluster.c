/* SaltCluster: grants its actions the lock, one at a time. The actions keep its list of nodes up to
 * date. */

#include "base/buf.h"
#include "reconcilers/salt/cluster/lock.h"
#include "reconcilers/salt/family.h"

static char *cluster_key(Span action)
{
    return key_named_at(action, "spec.clusterRef.name");
}

static const Index ACTIONS_BY_CLUSTER = {"cluster", cluster_key};

static Outcome describe_nodes(Reconcile *r)
{
    const json_t *nodes = json_at(r->status.draft, "nodes");
    if (!nodes)
        return outcome_ready(r, "NoNodes", "no nodes are known; run Bootstrap or RefreshNodes");

    size_t ready = 0, unmatched = 0;
    AUTO(Buf) silent = buf_make(DESCRIPTION_MAX / 2);
    JSON_EACH(node, nodes) {
        ready += json_bool_at(node, "ready");
        unmatched += !json_at(node, "minion");
        if (json_is_false(json_at(node, "responding")))
            buf_add_item(&silent, json_text_at(node, "minion"));
    }
    AUTO(char) *remark = unmatched ? format(", %zu without a minion", unmatched) : xstrdup("");
    return outcome_ready(r, "Idle", "%zu of %zu nodes ready%s%s%s", ready, json_array_size(nodes),
                         remark, silent.size ? "; no answer from " : "", buf_text(&silent));
}

static Outcome describe(Reconcile *r, const json_t *current)
{
    if (action_awaits_acknowledgement(current))
        return outcome_stalled(
            r, "QueueHeld", "action %s holds the queue until its spec.acknowledged is set: %s",
            name_of(current), operation_in(json_at(current, "status")).description);
    if (current)
        return outcome_waiting(r, "ActionRunning", "running %s (%s)", name_of(current),
                               json_text_at(current, "spec.type"));
    if (json_bool_at(r->spec, "suspend"))
        return outcome_waiting(r, "Suspended", "spec.suspend holds its actions back");

    const char *name = json_text_at(r->spec, "masterRef.name");
    AUTO(json_t) *master = reconcile_get(r, (Ref){&SALT_MASTER, r->namespace, name});
    if (!is_ready(master))
        return outcome_waiting(r, "MasterNotReady", "SaltMaster %s %s", name,
                               master ? "is not ready" : "does not exist");
    return describe_nodes(r);
}

static Outcome cluster_reconcile(Reconcile *r)
{
    AUTO(json_t) *actions = reconcile_select(r, &SALT_CLUSTER_ACTION, &ACTIONS_BY_CLUSTER, r->key);
    bool closed = json_bool_at(r->spec, "suspend") || is_deleting(r->object);
    Usec now = clock_wall(), due = lock_update(r->status.draft, actions, closed, now);

    const char *holder = json_text_at(r->status.draft, "currentAction.uid");
    Outcome outcome = describe(r, json_find(actions, "metadata.uid", holder));
    return due == NEVER ? outcome : outcome_after(outcome, due - now);
}

void salt_clusters_install(Manager *manager)
{
    cache_add_index(manager_watch(manager, &SALT_CLUSTER), &BY_NAMESPACE);
    manager_control(manager, &(ControllerSpec){"saltcluster", &SALT_CLUSTER, cluster_reconcile});
    cache_add_index(manager_watch(manager, &SALT_CLUSTER_ACTION), &ACTIONS_BY_CLUSTER);
}
