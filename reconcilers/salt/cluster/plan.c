#include "reconcilers/salt/cluster/plan.h"

#include "base/buf.h"
#include "base/text.h"
#include "reconcilers/salt/cluster/inventory.h"
#include "reconcilers/salt/cluster/release.h"
#include "watch/resource.h"

#define API_PORT 6443

typedef struct {
    const Findings *in;
    const json_t *members; /* the cluster's nodes now */
    json_t *plan, *nodes;  /* `nodes` is the plan's */
    const char **reason;
    Error *error;
} Planner;

#define refuse(p, why, ...) (*(p)->reason = (why), fail((p)->error, ERROR_INVALID, __VA_ARGS__))

ActionType action_type(const json_t *spec)
{
    static const char *const names[] = {"RefreshNodes", "Bootstrap", "JoinNode", "RemoveNode",
                                        "UpgradeNode"};
    for (ActionType type = 0; type < COUNT(names); type++)
        if (streq(json_text_at(spec, "type"), names[type]))
            return type;
    return ACTION_REFRESH;
}

static const char *node_name(const json_t *node)
{
    return json_text_at(node, "name");
}

static const json_t *answer_of(const Planner *p, const char *minion)
{
    return json_object_get(json_at(p->in->report, "minions"), minion);
}

static int need_minion(Planner *p, const char *minion)
{
    if (answer_of(p, minion))
        return 0;
    return refuse(p, "MinionSilent", "minion %s does not answer", minion);
}

static int need_minion_of(Planner *p, const json_t *member)
{
    if (*json_text_at(member, "minion"))
        return need_minion(p, json_text_at(member, "minion"));
    return refuse(p, "MinionSilent",
                  "no minion answers for node %s, or its machine-id is not unique",
                  node_name(member));
}

static int need_state(Planner *p, const char *state)
{
    if (json_contains(json_at(p->in->report, "states"), state))
        return 0;
    const char *provider = json_text_at(p->in->cluster, "provider");
    return refuse(p, "NotSupported", "provider %s has no state lastop.providers.%s.%s", provider,
                  provider, state);
}

static json_t *pick(const json_t *from, const char *const *keys)
{
    json_t *picked = json_object();
    for (; *keys; keys++)
        json_put_text(picked, *keys, json_text_at(from, *keys));
    return picked;
}

static json_t *whereabouts(const json_t *node)
{
    return pick(node, (const char *const[]){"name", "minion", "address", NULL});
}

static json_t *add_member(Planner *p, const json_t *member)
{
    json_t *node =
        pick(member, (const char *const[]){"name", "minion", "address", "role", "version", NULL});
    if (json_bool_at(member, "cordoned") && !json_bool_at(member, "upgrading"))
        json_put(node, "keepCordoned", json_true());
    json_array_append_new(p->nodes, node);
    return node;
}

static void skip(Planner *p, const char *name)
{
    if (!json_contains(json_at(p->plan, "skipped"), name))
        json_array_append_new(json_at(p->plan, "skipped"), json_string(name));
}

/* The first control plane that answers and is not `leaving`, and a Ready one if there is one. */
static int choose_leader(Planner *p, const json_t *leaving)
{
    const json_t *leader = NULL;
    JSON_EACH(member, p->members)
        if (is_control_plane(member) && json_bool_at(member, "responding") &&
            !json_find(leaving, "name", node_name(member)) &&
            (!leader || json_bool_at(member, "ready") > json_bool_at(leader, "ready")))
            leader = member;
    if (!leader)
        return refuse(p, "MinionSilent", "no control plane has a minion that answers");
    json_put(p->plan, "leader", whereabouts(leader));
    return 0;
}

static void add_control_planes(Planner *p, const json_t *nodes, const json_t *leaving)
{
    JSON_EACH(node, nodes)
        if (is_control_plane(node) && !json_find(leaving, "name", node_name(node)))
            json_array_append_new(json_at(p->plan, "controlPlanes"), whereabouts(node));
}

/* Existing nodes */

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

static int plan_removal_of(Planner *p, const json_t *asked)
{
    const char *minion = json_text_at(asked, "minion");
    const json_t *member = NULL;
    if (find_member(p, asked, &member) < 0)
        return -1;
    if (!member)
        return refuse(p, "InvalidNode", "%s is not a node of the cluster%s",
                      text_or(node_name(asked), minion),
                      *node_name(asked) || answer_of(p, minion)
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

static int plan_removal(Planner *p)
{
    JSON_EACH(asked, json_at(p->in->action, "nodes"))
        if (plan_removal_of(p, asked) < 0)
            return -1;

    const char *management = json_text_at(p->in->cluster, "managementNode");
    add_control_planes(p, p->members, p->nodes);
    if (json_array_size(json_at(p->plan, "controlPlanes")) == 0)
        return refuse(p, "LastControlPlane", "the last control plane cannot be removed");
    if (json_find(p->nodes, "minion", management))
        return refuse(p, "InvalidNode",
                      "%s is the management node; give the cluster another one first", management);
    return need_state(p, "remove") < 0 ? -1 : choose_leader(p, p->nodes);
}

/* Upgrades */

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
        if ((*minion && need_minion(p, minion) < 0) || find_member(p, asked, &member) < 0)
            return -1;
        if (!member)
            return refuse(p, "InvalidNode", "%s is not a node of the cluster",
                          text_or(node_name(asked), minion));
    }
    JSON_EACH(member, p->members)
        if (!json_bool_at(member, "ready"))
            return refuse(p, "NodeNotReady", "node %s is not Ready", node_name(member));
    return need_state(p, "upgrade");
}

static int plan_upgrade(Planner *p)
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
            skip(p, node_name(member));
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
    add_control_planes(p, p->members, NULL);
    return check_left_behind(p, to) < 0 ? -1 : choose_leader(p, NULL);
}

/* New nodes */

static int check_unclaimed(Planner *p, const char *minion, const char *name)
{
    if (!is_node_name(name))
        return refuse(p, "InvalidNode", "the host name of %s is no name for a node; give one",
                      minion);
    if (json_find(p->members, "name", name) || json_find(p->nodes, "name", name))
        return refuse(p, "InvalidNode", "%s cannot be named %s, as another node is", minion, name);

    const char *machine_id = json_text_at(answer_of(p, minion), "machineID");
    if (!*machine_id)
        return refuse(p, "InvalidNode", "%s has no machine-id", minion);
    bool is_clone = json_find(p->members, "machineID", machine_id);
    JSON_EACH(node, p->nodes)
        is_clone |= streq(json_text_at(answer_of(p, json_text_at(node, "minion")), "machineID"),
                          machine_id);
    if (is_clone)
        return refuse(p, "InvalidNode", "%s has the machine-id of another node", minion);

    JSON_EACH(other, p->in->neighbours)
        if (json_find(json_at(other, "status.nodes"), "minion", minion))
            return refuse(p, "InvalidNode", "%s is a node of cluster %s", minion, name_of(other));
    return 0;
}

static int plan_newcomer(Planner *p, const json_t *asked)
{
    const char *minion = json_text_at(asked, "minion"), *given = json_text_at(asked, "address");
    if (need_minion(p, minion) < 0)
        return -1;
    if (json_find(p->nodes, "minion", minion))
        return refuse(p, "InvalidNode", "%s is given twice", minion);

    const json_t *member = json_find(p->members, "minion", minion), *answer = answer_of(p, minion);
    if (member && is_control_plane(member) != is_control_plane(asked))
        return refuse(p, "InvalidNode", "%s is in the cluster already, as a %s", minion,
                      json_text_at(member, "role"));
    if (member) {
        skip(p, node_name(member));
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
    add_control_planes(p, p->members, NULL);
    add_control_planes(p, p->nodes, NULL);
    return 0;
}

static int plan_join(Planner *p)
{
    const char *ceiling = inventory_lowest_version(p->members, true);
    AUTO(char) *version = xstrdup(text_or(json_text_at(p->plan, "version"), ceiling));
    if (need_state(p, "join") < 0 || plan_newcomers(p) < 0 || choose_leader(p, NULL) < 0)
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
    const char *address = json_text_at(balancer ? answer_of(p, minion) : first, "address");
    if (!*given && !is_ip_address(address))
        return refuse(p, "InvalidNode", "%s has no address; set controlPlaneEndpoint", minion);

    int port = balancer ? (int)json_int_at(balancer, "port") : API_PORT;
    AUTO(char) *endpoint = format(strchr(address, ':') ? "[%s]:%d" : "%s:%d", address, port);
    json_put_text(p->plan, "endpoint", text_or(given, endpoint));
    return 0;
}

/* A repeat finds its first control plane in the cluster, and goes on from there. */
static int plan_bootstrap(Planner *p)
{
    const json_t *asked = json_find(json_at(p->in->action, "nodes"), "role", "control-plane");
    const char *minion = json_text_at(asked, "minion");
    if (need_minion(p, json_text_at(p->in->cluster, "managementNode")) < 0 ||
        need_minion(p, minion) < 0 || need_state(p, "bootstrap") < 0 ||
        (json_at(p->in->cluster, "networkPlugin") && need_state(p, "network") < 0))
        return -1;

    if (json_array_size(p->members) > 0) {
        if (json_find(p->members, "minion", minion))
            return plan_join(p);
        return refuse(p, "AlreadyBootstrapped", "the cluster has nodes already; use JoinNode");
    }
    if (plan_newcomers(p) < 0 || (json_array_size(p->nodes) > 1 && need_state(p, "join") < 0))
        return -1;

    json_t *first = json_array_get(p->nodes, 0);
    json_put(first, "first", json_true());
    json_put(p->plan, "leader", whereabouts(first));
    return choose_endpoint(p, first);
}

/* All actions */

static int check_load_balancer(Planner *p, ActionType type)
{
    const json_t *balancer = json_at(p->in->cluster, "loadBalancer");
    const json_t *control_planes = json_at(p->plan, "controlPlanes");
    const char *minion = json_text_at(balancer, "minion");
    if (!balancer || type == ACTION_UPGRADE || !json_find(p->nodes, "role", "control-plane"))
        return 0;

    if (json_int_at(balancer, "port") == API_PORT && json_find(control_planes, "minion", minion))
        return refuse(p, "InvalidNode", "on control plane %s, loadBalancer.port cannot be %d",
                      minion, API_PORT);
    JSON_EACH(node, control_planes)
        if (!json_at(node, "address"))
            return refuse(p, "InvalidNode", "control plane %s has no address", node_name(node));
    return need_minion(p, minion);
}

static int plan_for(Planner *p, ActionType type)
{
    switch (type) {
    case ACTION_BOOTSTRAP:
        return plan_bootstrap(p);
    case ACTION_JOIN:
        return plan_join(p);
    case ACTION_REMOVE:
        return plan_removal(p);
    case ACTION_UPGRADE:
        return plan_upgrade(p);
    case ACTION_REFRESH:
        break;
    }
    return 0;
}

int action_plan(const Findings *findings, json_t **ret, const char **ret_reason, Error *error)
{
    ActionType type = action_type(findings->action);
    const char *version = json_text_at(findings->action, "version");
    AUTO(json_t) *plan = json_pack("{s[] s[] s[]}", "nodes", "skipped", "controlPlanes");
    json_put_text(plan, "version", version + (*version == 'v'));
    json_put(plan, "states", json_deep_copy(json_at(findings->report, "states")));

    Planner p = {findings, NULL, plan, json_at(plan, "nodes"), ret_reason, error};
    if (need_state(&p, "list") < 0)
        return -1;

    /* Only a cluster that has never had nodes may be taken not to exist. */
    AUTO(json_t) *members = NULL;
    bool may_be_absent = type == ACTION_BOOTSTRAP && json_array_size(findings->known) == 0 &&
                         json_at(findings->report, "error");
    *ret_reason = "CannotListNodes";
    if (!may_be_absent && inventory_read(findings->report, findings->known, &members, error) < 0)
        return -1;

    p.members = members;
    if (plan_for(&p, type) < 0 || check_load_balancer(&p, type) < 0)
        return -1;
    if (json_array_size(p.nodes) > ACTION_NODES_MAX)
        return refuse(&p, "TooManyNodes", "an action takes at most %d nodes; name some in nodes",
                      ACTION_NODES_MAX);
    *ret = TAKE(plan);
    return 0;
}

char *action_plan_summary(const json_t *spec, const json_t *plan)
{
    static const char *const verbs[][2] = {
        [ACTION_BOOTSTRAP] = {"bootstrapped", "would bootstrap"},
        [ACTION_JOIN] = {"joined", "would join"},
        [ACTION_REMOVE] = {"removed", "would remove"},
        [ACTION_UPGRADE] = {"upgraded", "would upgrade"},
    };
    ActionType type = action_type(spec);
    const char *version = json_text_at(plan, "version");
    if (type == ACTION_REFRESH)
        return xstrdup("refreshed the nodes");

    Buf text = buf_make(BUF_UNLIMITED);
    JSON_EACH(node, json_at(plan, "nodes")) {
        buf_printf(&text, "%s %s", text.size ? "," : verbs[type][json_bool_at(spec, "preview")],
                   node_name(node));
        if (type == ACTION_UPGRADE)
            buf_printf(&text, " (%s)", json_text_at(node, "version"));
    }
    if (text.size == 0)
        buf_add_text(&text, "no node needs a change");
    else if (*version)
        buf_printf(&text, " %s %s", type == ACTION_UPGRADE ? "to" : "at", version);
    JSON_EACH(name, json_at(plan, "skipped"))
        buf_printf(&text, "%s%s", name_at ? ", " : "; already done: ", json_text(name));
    return buf_steal(&text);
}

json_t *action_left_cordoned(const json_t *plan, const json_t *nodes)
{
    json_t *names = json_array();
    JSON_EACH(node, json_at(plan, "nodes"))
        if (!json_bool_at(node, "keepCordoned") &&
            json_bool_at(json_find(nodes, "name", node_name(node)), "cordoned"))
            json_array_append(names, json_at(node, "name"));
    return names;
}
