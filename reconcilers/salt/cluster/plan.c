#include "reconcilers/salt/cluster/plan.h"

#include "base/buf.h"
#include "base/text.h"
#include "reconcilers/salt/cluster/inventory.h"
#include "reconcilers/salt/cluster/planner.h"
#include "watch/kube/resource.h"

#define ADMIN_KUBECONFIG "/etc/kubernetes/admin.conf"

ActionType action_type(const json_t *spec)
{
    static const char *const names[] = {"RefreshNodes", "Bootstrap", "JoinNode", "RemoveNode",
                                        "UpgradeNode"};
    for (ActionType type = 0; type < COUNT(names); type++)
        if (streq(json_text_at(spec, "type"), names[type]))
            return type;
    return ACTION_UNKNOWN;
}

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
    return planner_need_minion(p, minion);
}

static int check_roles(Planner *p)
{
    JSON_EACH(asked, json_at(p->in->action, "nodes"))
        if (!has_known_role(asked))
            return refuse(p, "InvalidNode", "the role %s is not known",
                          json_text_at(asked, "role"));
    return 0;
}

static const char *kubeconfig_of(const json_t *cluster)
{
    return text_or(json_text_at(cluster, "providerSettings.kubeconfig"), ADMIN_KUBECONFIG);
}

/* The shipped providers would list the other cluster's nodes, and change those. If both clusters
 * have listed nodes, those belong to the older one. */
static int check_own_kubeconfig(Planner *p, ActionType type)
{
    const json_t *own = p->in->cluster;
    const char *provider = json_text_at(own, "provider");
    const char *management = json_text_at(own, "managementNode");
    if (type == ACTION_REFRESH || p->in->restored || !list_contains("kubeadm,ssh", provider))
        return 0;
    JSON_EACH(other, p->in->neighbours)
        if (json_array_size(json_at(other, "status.nodes")) > 0 &&
            (json_array_size(p->in->known) == 0 ||
             json_time_at(other, "metadata.creationTimestamp", 0) < p->in->created) &&
            streq(json_text_at(other, "spec.provider"), provider) &&
            streq(json_text_at(other, "spec.managementNode"), management) &&
            streq(kubeconfig_of(json_at(other, "spec")), kubeconfig_of(own)))
            return refuse(p, "SharedKubeconfig",
                          "SaltCluster %s also uses %s on %s; give each cluster its own "
                          "providerSettings.kubeconfig",
                          name_of(other), kubeconfig_of(own), management);
    return 0;
}

static int plan_for(Planner *p, ActionType type)
{
    switch (type) {
    case ACTION_BOOTSTRAP:
        return planner_bootstrap(p);
    case ACTION_JOIN:
        return planner_join(p);
    case ACTION_REMOVE:
        return planner_remove(p);
    case ACTION_UPGRADE:
        return planner_upgrade(p);
    case ACTION_REFRESH:
        planner_refresh(p);
        return 0;
    case ACTION_UNKNOWN:
        break;
    }
    return refuse(p, "NotSupported", "the type %s is not known",
                  json_text_at(p->in->action, "type"));
}

/* Whether there is no cluster yet: the provider says so, and no nodes have ever been listed. A
 * restored action sends no step, so for it any error will do: it needs the plan that it may have
 * had. */
static bool is_absent(const PlanInputs *inputs)
{
    if (inputs->restored)
        return json_at(inputs->report, "error");
    return json_bool_at(inputs->report, "absent") && json_array_size(inputs->known) == 0;
}

/* The nodes as they were last listed can still tell which control plane to ask for a renewal. */
static bool can_renew_expired(const PlanInputs *inputs)
{
    return json_bool_at(inputs->report, "expired") && !json_bool_at(inputs->action, "preview") &&
           json_contains(json_at(inputs->report, "states"), "renew") &&
           inventory_leader(inputs->known, NULL);
}

int action_plan(const PlanInputs *inputs, json_t **ret, const char **ret_reason, Error *error)
{
    ActionType type = action_type(inputs->action);
    const char *version = json_text_at(inputs->action, "version");
    AUTO(json_t) *plan = json_pack("{s[] s[] s[]}", "nodes", "skipped", "controlPlanes");
    json_put_text(plan, "version", version + (*version == 'v'));
    json_put(plan, "states", json_deep_copy(json_at(inputs->report, "states")));

    Planner p = {inputs, NULL, plan, json_at(plan, "nodes"), ret_reason, error};
    if (planner_need_state(&p, "list") < 0 || check_roles(&p) < 0)
        return -1;

    AUTO(json_t) *members = NULL;
    bool may_be_absent = type == ACTION_BOOTSTRAP && is_absent(inputs);
    *ret_reason = "CannotListNodes";
    if (type == ACTION_REFRESH && can_renew_expired(inputs)) {
        members = json_deep_copy(inputs->known);
        json_put(plan, "expired", json_true());
    } else if (!may_be_absent &&
               inventory_read(inputs->report, inputs->known, &members, error) < 0) {
        return -1;
    }

    p.members = members;
    if (plan_for(&p, type) < 0 || check_load_balancer(&p, type) < 0 ||
        check_own_kubeconfig(&p, type) < 0)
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
