/* The plans for nodes that are in the cluster: removals, upgrades and refreshes. */

#include "base/buf.h"
#include "base/text.h"
#include "reconcilers/salt/cluster/inventory.h"
#include "reconcilers/salt/cluster/planner.h"
#include "reconcilers/salt/cluster/release.h"

#define POD_NAMES_MAX 400

static int need_minion_of(Planner *p, const json_t *member)
{
    if (*json_text_at(member, "minion"))
        return planner_need_minion(p, json_text_at(member, "minion"));
    return refuse(p, "MinionSilent",
                  "no minion answers for node %s, or its machine-id is not unique",
                  node_name(member));
}

static json_t *add_member(Planner *p, const json_t *member)
{
    json_t *node = node_identity(member);
    json_put_text(node, "role", json_text_at(member, "role"));
    json_put_text(node, "version", json_text_at(member, "version"));
    if (json_bool_at(member, "cordoned") && !json_bool_at(member, "upgrading"))
        json_put(node, "keepCordoned", json_true());
    json_array_append_new(p->nodes, node);
    return node;
}

/* Gives NULL for a node that is not in the cluster. */
static int find_member(Planner *p, const json_t *asked, const json_t **ret)
{
    static const char *const keys[] = {"minion", "role"};
    const char *name = node_name(asked), *minion = json_text_at(asked, "minion");
    const json_t *member =
        *name ? json_find(p->members, "name", name) : json_find(p->members, "minion", minion);

    for (size_t i = 0; member && i < COUNT(keys); i++) {
        const char *wanted = json_text_at(asked, keys[i]), *actual = json_text_at(member, keys[i]);
        if (*wanted && !streq(wanted, actual))
            return refuse(p, "InvalidNode", "the %s of node %s is %s, not %s", keys[i],
                          node_name(member), text_or(actual, "unknown"), wanted);
    }
    *ret = member;
    return 0;
}

/* A drain would stop at them, and by then the action has changed the cluster. */
static int check_drainable(Planner *p)
{
    JSON_EACH(node, p->nodes) {
        const json_t *listed = json_find(json_at(p->in->report, "nodes"), "name", node_name(node));
        AUTO(Buf) pods = buf_make(POD_NAMES_MAX);
        JSON_EACH(pod, json_at(listed, "unmanagedPods"))
            buf_add_item(&pods, json_text(pod));
        if (pods.size > 0)
            return refuse(p, "UnmanagedPods",
                          "node %s cannot be drained until these pods, which no controller would "
                          "replace, are deleted: %s",
                          node_name(node), buf_text(&pods));
    }
    return 0;
}

static int plan_removal_of(Planner *p, const json_t *asked)
{
    const char *minion = json_text_at(asked, "minion");
    const json_t *member = NULL;
    if (find_member(p, asked, &member) < 0)
        return -1;
    if (!member)
        return refuse(p, "InvalidNode", "%s is not a node of the cluster%s",
                      text_or(node_name(asked), minion),
                      *node_name(asked) || planner_answer(p, minion)
                          ? ""
                          : ", or its minion does not answer; give the node's name");
    if (json_find(p->nodes, "name", node_name(member)))
        return 0;

    bool silent = !json_bool_at(member, "responding");
    if (silent && !json_bool_at(p->in->action, "force"))
        return refuse(p, "MinionSilent",
                      "no minion answers for node %s; with force, it is removed without a reset",
                      node_name(member));
    json_put(add_member(p, member), "silent", silent ? json_true() : NULL);
    return 0;
}

int planner_remove(Planner *p)
{
    JSON_EACH(asked, json_at(p->in->action, "nodes"))
        if (plan_removal_of(p, asked) < 0)
            return -1;

    const char *management = json_text_at(p->in->cluster, "managementNode");
    planner_add_control_planes(p, p->members, p->nodes);
    if (json_array_size(json_at(p->plan, "controlPlanes")) == 0)
        return refuse(p, "LastControlPlane", "the last control plane cannot be removed");
    if (json_find(p->nodes, "minion", management))
        return refuse(p, "InvalidNode",
                      "%s is the management node; give the cluster another one first", management);
    if (planner_need_state(p, "remove") < 0 || check_drainable(p) < 0)
        return -1;
    return planner_choose_leader(p, p->nodes);
}

static bool is_asked_for(const Planner *p, const json_t *member)
{
    const json_t *asked = json_at(p->in->action, "nodes");
    const char *minion = json_text_at(member, "minion");
    return !asked || json_find(asked, "name", node_name(member)) ||
           (*minion && json_find(asked, "minion", minion));
}

static int check_upgrade_of(Planner *p, const json_t *member, Release to)
{
    const char *version = json_text_at(member, "version");
    Release from = release_of(version);
    if (!release_is_known(from))
        return refuse(p, "InvalidVersion", "node %s reports the version \"%s\"", node_name(member),
                      version);
    if (release_compare(from, to) > 0)
        return refuse(p, "InvalidVersion", "node %s has %s already, and is not downgraded",
                      node_name(member), version);
    if (from.major != to.major || from.minor + 1 < to.minor)
        return refuse(p, "SkipsMinorVersion", "node %s has %s; upgrade it to %d.%d first",
                      node_name(member), version, from.major, from.minor + 1);
    return need_minion_of(p, member);
}

/* No kubelet may be newer than an API server, and API servers must be within one minor version. */
static int check_left_behind(Planner *p, Release to)
{
    bool has_worker = json_find(p->nodes, "role", "worker");
    JSON_EACH(member, p->members) {
        Release at = release_of(json_text_at(member, "version"));
        if (!is_control_plane(member) || json_find(p->nodes, "name", node_name(member)))
            continue;
        if ((has_worker && release_compare(at, to) < 0) || at.minor + 1 < to.minor)
            return refuse(p, "ControlPlaneBehind", "control plane %s has %s; upgrade it first",
                          node_name(member), json_text_at(member, "version"));
    }
    return 0;
}

static int check_upgradable(Planner *p)
{
    JSON_EACH(asked, json_at(p->in->action, "nodes")) {
        const char *minion = json_text_at(asked, "minion");
        const json_t *member = NULL;
        if ((*minion && planner_need_minion(p, minion) < 0) || find_member(p, asked, &member) < 0)
            return -1;
        if (!member)
            return refuse(p, "InvalidNode", "%s is not a node of the cluster",
                          text_or(node_name(asked), minion));
    }
    JSON_EACH(member, p->members)
        if (!json_bool_at(member, "ready"))
            return refuse(p, "NodeNotReady", "node %s is not Ready", node_name(member));
    return planner_need_state(p, "upgrade");
}

int planner_upgrade(Planner *p)
{
    if (check_upgradable(p) < 0)
        return -1;

    Release to = release_of(json_text_at(p->plan, "version"));
    bool has_begun = false;
    JSON_EACH(member, p->members) {
        bool has_version = release_compare(release_of(json_text_at(member, "version")), to) == 0;
        has_begun |= has_version && is_control_plane(member);
        if (!is_asked_for(p, member))
            continue;
        if (has_version && !json_bool_at(member, "upgrading"))
            planner_skip(p, node_name(member));
        else if (check_upgrade_of(p, member, to) < 0)
            return -1;
        else
            add_member(p, member);
    }

    json_t *first = json_array_get(p->nodes, 0);
    if (!first)
        return 0;
    if (!has_begun && is_control_plane(first))
        json_put(first, "first", json_true());
    planner_add_control_planes(p, p->members, NULL);
    if (check_left_behind(p, to) < 0 || check_drainable(p) < 0)
        return -1;
    return planner_choose_leader(p, NULL);
}

/* Without a control plane that answers, it only lists the nodes. */
void planner_refresh(Planner *p)
{
    const json_t *leader = inventory_leader(p->members, NULL);
    if (!leader || !json_contains(json_at(p->plan, "states"), "renew"))
        return;
    planner_add_control_planes(p, p->members, NULL);
    json_put(p->plan, "leader", node_identity(leader));
}
