/* The plans for new nodes: joins and bootstraps. */

#include "base/text.h"
#include "reconcilers/salt/cluster/inventory.h"
#include "reconcilers/salt/cluster/planner.h"
#include "reconcilers/salt/cluster/release.h"
#include "watch/kube/resource.h"

static int check_unclaimed(Planner *p, const char *minion, const char *name)
{
    if (!is_node_name(name))
        return refuse(p, "InvalidNode", "the host name of %s is no name for a node; give one",
                      minion);
    if (json_find(p->members, "name", name) || json_find(p->nodes, "name", name))
        return refuse(p, "InvalidNode", "%s cannot be named %s, as another node is", minion, name);

    const char *machine_id = json_text_at(planner_answer(p, minion), "machineID");
    if (!*machine_id)
        return refuse(p, "InvalidNode", "%s has no machine-id", minion);
    bool is_clone = json_find(p->members, "machineID", machine_id);
    JSON_EACH(node, p->nodes)
        is_clone |= streq(
            json_text_at(planner_answer(p, json_text_at(node, "minion")), "machineID"), machine_id);
    if (is_clone)
        return refuse(p, "InvalidNode", "%s has the machine-id of another node", minion);

    JSON_EACH(other, p->in->restored ? NULL : p->in->neighbours)
        if (json_find(json_at(other, "status.nodes"), "minion", minion))
            return refuse(p, "InvalidNode", "%s is a node of cluster %s", minion, name_of(other));
    return 0;
}

static int plan_newcomer(Planner *p, const json_t *asked)
{
    const char *minion = json_text_at(asked, "minion"), *given = json_text_at(asked, "address");
    if (planner_need_minion(p, minion) < 0)
        return -1;
    if (json_find(p->nodes, "minion", minion))
        return refuse(p, "InvalidNode", "%s is given twice", minion);

    const json_t *member = json_find(p->members, "minion", minion),
                 *answer = planner_answer(p, minion);
    if (member && is_control_plane(member) != is_control_plane(asked))
        return refuse(p, "InvalidNode", "%s is in the cluster already, as a %s", minion,
                      json_text_at(member, "role"));
    if (member) {
        planner_skip(p, node_name(member));
        return 0;
    }

    const char *name = text_or(node_name(asked), json_text_at(answer, "host"));
    const char *address = text_or(given, json_text_at(answer, "address"));
    if (check_unclaimed(p, minion, name) < 0)
        return -1;
    if (!is_ip_address(address))
        return refuse(p, "InvalidNode", "%s needs an IP address, not \"%.64s\"", minion, address);

    json_t *node = json_pack("{ss ss ss ss}", "name", name, "minion", minion, "address", address,
                             "role", is_control_plane(asked) ? "control-plane" : "worker");
    json_put(node, "fixedAddress", *given ? json_true() : NULL);
    json_array_append_new(p->nodes, node);
    return 0;
}

static int plan_newcomers(Planner *p)
{
    for (int workers = 0; workers <= 1; workers++)
        JSON_EACH(asked, json_at(p->in->action, "nodes"))
            if (is_control_plane(asked) != workers && plan_newcomer(p, asked) < 0)
                return -1;
    planner_add_control_planes(p, p->members, NULL);
    planner_add_control_planes(p, p->nodes, NULL);
    return 0;
}

int planner_join(Planner *p)
{
    const char *ceiling = inventory_lowest_version(p->members, true);
    AUTO(char) *version = xstrdup(text_or(json_text_at(p->plan, "version"), ceiling));
    if (planner_need_state(p, "join") < 0 || plan_newcomers(p) < 0 ||
        planner_choose_leader(p, NULL) < 0)
        return -1;
    if (!*ceiling || release_compare(release_of(version), release_of(ceiling)) > 0)
        return refuse(p, "InvalidVersion", "a node cannot be newer than the control plane (%s)",
                      text_or(ceiling, "of no known version"));
    version[strspn(version, "0123456789.")] = '\0';
    json_put_text(p->plan, "version", version);
    return 0;
}

static int choose_endpoint(Planner *p, const json_t *first)
{
    const json_t *balancer = json_at(p->in->cluster, "loadBalancer");
    const char *given = json_text_at(p->in->cluster, "controlPlaneEndpoint");
    const char *minion = json_text_at(balancer, "minion");
    const char *address = json_text_at(balancer ? planner_answer(p, minion) : first, "address");
    if (!*given && !is_ip_address(address))
        return refuse(p, "InvalidNode", "%s has no address; set controlPlaneEndpoint", minion);

    int port = balancer ? (int)json_int_at(balancer, "port") : API_PORT;
    AUTO(char) *endpoint = format(strchr(address, ':') ? "[%s]:%d" : "%s:%d", address, port);
    json_put_text(p->plan, "endpoint", text_or(given, endpoint));
    return 0;
}

/* A repeat finds its first control plane in the cluster, and goes on from there. */
int planner_bootstrap(Planner *p)
{
    const json_t *asked = json_find(json_at(p->in->action, "nodes"), "role", "control-plane");
    const char *minion = json_text_at(asked, "minion");
    if (planner_need_minion(p, json_text_at(p->in->cluster, "managementNode")) < 0 ||
        planner_need_minion(p, minion) < 0 || planner_need_state(p, "bootstrap") < 0 ||
        (json_at(p->in->cluster, "networkPlugin") && planner_need_state(p, "network") < 0))
        return -1;

    if (json_array_size(p->members) > 0) {
        if (json_find(p->members, "minion", minion))
            return planner_join(p);
        return refuse(p, "AlreadyBootstrapped", "the cluster has nodes already; use JoinNode");
    }
    if (plan_newcomers(p) < 0 ||
        (json_array_size(p->nodes) > 1 && planner_need_state(p, "join") < 0))
        return -1;

    json_t *first = json_array_get(p->nodes, 0);
    json_put(first, "first", json_true());
    json_put(p->plan, "leader", node_identity(first));
    return choose_endpoint(p, first);
}
