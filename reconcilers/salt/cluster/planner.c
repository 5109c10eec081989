#include "reconcilers/salt/cluster/planner.h"

#include "reconcilers/salt/cluster/inventory.h"

const json_t *planner_answer(const Planner *p, const char *minion)
{
    return json_object_get(json_at(p->in->report, "minions"), minion);
}

int planner_need_minion(Planner *p, const char *minion)
{
    if (planner_answer(p, minion))
        return 0;
    return refuse(p, "MinionSilent", "minion %s does not answer", minion);
}

int planner_need_state(Planner *p, const char *state)
{
    if (json_contains(json_at(p->in->report, "states"), state))
        return 0;
    const char *provider = json_text_at(p->in->cluster, "provider");
    return refuse(p, "NotSupported", "provider %s has no state lastop.providers.%s.%s", provider,
                  provider, state);
}

json_t *node_identity(const json_t *node)
{
    json_t *where = json_pack("{ss}", "name", node_name(node));
    json_put_text(where, "minion", json_text_at(node, "minion"));
    json_put_text(where, "address", json_text_at(node, "address"));
    return where;
}

void planner_skip(Planner *p, const char *name)
{
    if (!json_contains(json_at(p->plan, "skipped"), name))
        json_array_append_new(json_at(p->plan, "skipped"), json_string(name));
}

int planner_choose_leader(Planner *p, const json_t *leaving)
{
    const json_t *leader = inventory_leader(p->members, leaving);
    if (!leader)
        return refuse(p, "MinionSilent", "no control plane has a minion that answers");
    json_put(p->plan, "leader", node_identity(leader));
    return 0;
}

void planner_add_control_planes(Planner *p, const json_t *nodes, const json_t *leaving)
{
    JSON_EACH(node, nodes)
        if (is_control_plane(node) && !json_find(leaving, "name", node_name(node)))
            json_array_append_new(json_at(p->plan, "controlPlanes"), node_identity(node));
}
