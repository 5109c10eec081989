#include "reconcilers/salt/cluster/expand.h"

#include "base/clock.h"
#include "base/text.h"
#include "reconcilers/salt/cluster/inventory.h"
#include "reconcilers/salt/cluster/plan.h"
#include "reconcilers/salt/job/runner_job.h"

#define STEP_AFTER "after"

typedef struct {
    ActionType type;
    const json_t *status, *cluster, *plan, *nodes;
    json_t *context; /* what every step's pillar has */
    json_t *steps, *finally;
} Expansion;

static json_t *seconds_at(const json_t *json, const char *path)
{
    Usec duration = 0;
    (void)duration_parse(json_text_at(json, path), &duration);
    return json_integer(duration / SECONDS);
}

static void add_minion(json_t *minions, const char *minion)
{
    if (*minion && !json_contains(minions, minion))
        json_array_append_new(minions, json_string(minion));
}

/* Those of the nodes that can be reached, and `also`, which may be "". */
static json_t *minions_of(const json_t *nodes, const char *also)
{
    json_t *minions = json_array();
    JSON_EACH(node, nodes)
        if (!json_bool_at(node, "silent"))
            add_minion(minions, json_text_at(node, "minion"));
    add_minion(minions, also);
    return minions;
}

/* docs/writing-providers.md describes it. */
static json_t *make_context(const json_t *spec, const json_t *status)
{
    static const char *const planned[] = {"version", "nodes", "leader", "controlPlanes",
                                          "endpoint"};
    const json_t *cluster = json_at(status, "cluster"), *plan = json_at(status, "plan");
    json_t *context = json_pack(
        "{ss ss ss so so so so}", "id", json_text_at(status, "id"), "type",
        json_text_at(spec, "type"), "clusterName", json_text_at(spec, "clusterRef.name"), "cluster",
        json_deep_copy(cluster) ?: json_object(), "minionTimeout",
        seconds_at(cluster, "minionTimeout"), "drainTimeout", seconds_at(spec, "drainTimeout"),
        "keyLifetime", seconds_at(cluster, "ssh.keyLifetime"));
    for (size_t i = 0; i < COUNT(planned); i++)
        json_put(context, planned[i], json_deep_copy(json_at(plan, planned[i])));
    return context;
}

static json_t *add_step(Expansion *e, json_t *list, const char *name, const char *description,
                        json_t *owned_minions)
{
    json_t *context = json_copy(e->context);
    json_put(context, "minions", owned_minions ?: minions_of(e->nodes, ""));
    json_t *step =
        json_pack("{ss ss ss s[] s{so}}", "name", name, "description", description, "saltenv",
                  json_text_at(e->cluster, "saltenv"), "mods", "pillar", "lastop", context);
    json_array_append_new(list, step);
    return step;
}

static void run_own(json_t *step, const char *state)
{
    json_array_append_new(json_at(step, "mods"), json_sprintf("lastop.cluster.%s", state));
}

static void run_provided(const Expansion *e, json_t *step, const char *state)
{
    json_array_append_new(
        json_at(step, "mods"),
        json_sprintf("lastop.providers.%s.%s", json_text_at(e->cluster, "provider"), state));
}

static void add_if_provided(Expansion *e, json_t *list, const char *state, const char *description)
{
    if (json_contains(json_at(e->plan, "states"), state))
        run_provided(e, add_step(e, list, state, description, NULL), state);
}

static bool has_locks(const Expansion *e)
{
    return json_array_size(json_at(e->cluster, "lockedPackages")) > 0;
}

/* One job for each node, which a cancellation does not cut short. That node may be running lastop,
 * so nothing between its drain and its uncordon can be left to a later job. */
static void add_node_step(Expansion *e, json_t *node, size_t position)
{
    const char *state = e->type == ACTION_UPGRADE     ? "upgrade"
                        : e->type == ACTION_REMOVE    ? "remove"
                        : json_bool_at(node, "first") ? "bootstrap"
                                                      : "join";
    AUTO(char) *name = format("%s-%zu", state, position + 1);
    AUTO(char) *description = format("%s %s", state, json_text_at(node, "name"));
    json_t *step =
        add_step(e, e->steps, name, description, minions_of(NULL, json_text_at(node, "minion")));
    json_put(step, "pillar.lastop.node", json_deep_copy(node));
    json_put(step, "atomic", json_true());

    bool locks = has_locks(e) && !json_bool_at(node, "silent");
    if (locks && e->type == ACTION_UPGRADE)
        run_own(step, "unlock");
    run_provided(e, step, state);
    if (locks && e->type == ACTION_REMOVE)
        run_own(step, "unlock");
    if (locks && e->type == ACTION_UPGRADE)
        run_own(step, "lock");
}

static void add_load_balancer(Expansion *e)
{
    if (json_at(e->cluster, "loadBalancer") && json_find(e->nodes, "role", "control-plane"))
        run_own(add_step(e, e->steps, "load-balancer", "configure the load balancer", NULL),
                "load_balancer");
}

static bool has_network(const Expansion *e)
{
    return e->type == ACTION_BOOTSTRAP && json_at(e->cluster, "networkPlugin");
}

static void add_work(Expansion *e, const char *manifest)
{
    if (e->type == ACTION_BOOTSTRAP || e->type == ACTION_JOIN)
        add_load_balancer(e);
    if (e->type == ACTION_UPGRADE)
        add_if_provided(e, e->steps, "snapshot", "snapshot etcd");

    size_t next = 0;
    if (json_bool_at(json_array_get(e->nodes, 0), "first"))
        add_node_step(e, json_array_get(e->nodes, next++), 0);
    if (has_network(e)) {
        json_t *step = add_step(e, e->steps, "network", "apply the network plugin", NULL);
        json_put_text(step, "pillar.lastop.manifest", manifest);
        run_provided(e, step, "network");
    }
    for (; next < json_array_size(e->nodes); next++)
        add_node_step(e, json_array_get(e->nodes, next), next);

    if (e->type == ACTION_REMOVE)
        add_load_balancer(e);
}

static json_t *add_key_step(Expansion *e, json_t *list, const char *name, const char *description)
{
    return add_step(e, list, name, description,
                    minions_of(e->nodes, json_text_at(e->plan, "leader.minion")));
}

static void add_changes(Expansion *e, const char *manifest)
{
    if (json_at(e->cluster, "ssh"))
        run_own(add_key_step(e, e->steps, "add-ssh-key", "authorise a temporary SSH key"),
                "add_ssh_key");
    add_if_provided(e, e->steps, "before", "run the provider's before hook");
    add_work(e, manifest);
}

/* The SSH key is not left in place between retries, so each retry adds it and removes it again. */
static void add_after_hook(Expansion *e)
{
    if (!json_contains(json_at(e->plan, "states"), STEP_AFTER))
        return;
    json_t *step = add_step(e, e->finally, STEP_AFTER, "run the provider's after hook", NULL);
    const json_t *job = runner_job_of(e->status, step);
    if (json_at(e->cluster, "ssh") &&
        (json_int_at(job, "attempt") > 1 || runner_job_state(job) > JOB_SUCCEEDED))
        run_own(step, "add_ssh_key");
    run_provided(e, step, STEP_AFTER);
}

/* A restored action must not clean up after work that it never began. */
static bool may_have_changed(const json_t *status)
{
    JSON_EACH(job, json_at(status, "runnerJobs"))
        if (json_at(job, "jid") && !streq(json_text_at(job, "name"), STEP_INSPECT))
            return true;
    return !json_bool_at(status, "restored");
}

static void add_refresh(Expansion *e, json_t *list)
{
    run_own(add_step(e, list, STEP_REFRESH, "refresh the nodes", NULL), "inspect");
}

static void add_renewal(Expansion *e)
{
    add_if_provided(e, e->steps, "renew", "renew the management node's credentials");
    if (json_bool_at(e->plan, "expired"))
        add_refresh(e, e->steps);
}

static void add_cleanup(Expansion *e)
{
    add_after_hook(e);
    if (json_at(e->cluster, "ssh")) {
        json_t *step =
            add_key_step(e, e->finally, "remove-ssh-key", "remove the temporary SSH key");
        json_put_text(step, "undoes", STEP_AFTER);
        run_own(step, "remove_ssh_key");
    }
    add_refresh(e, e->finally);
    if (has_locks(e) && e->type != ACTION_REMOVE && json_array_size(e->nodes) > 0)
        run_own(add_step(e, e->finally, "lock", "hold the locked packages", NULL), "lock");
}

json_t *action_expand(const json_t *spec, const json_t *status, const char *manifest)
{
    AUTO(json_t) *context = make_context(spec, status);
    Expansion e = {
        .type = action_type(spec),
        .status = status,
        .cluster = json_at(status, "cluster"),
        .plan = json_at(status, "plan"),
        .nodes = json_at(status, "plan.nodes"),
        .context = context,
        .steps = json_array(),
        .finally = json_array(),
    };

    json_t *named =
        minions_of(json_at(spec, "nodes"), json_text_at(e.cluster, "loadBalancer.minion"));
    json_t *inspect = add_step(&e, e.steps, STEP_INSPECT, "inspect the cluster", named);
    run_own(inspect, "inspect");
    if (e.type == ACTION_BOOTSTRAP)
        json_put(inspect, "pillar.lastop.founders", minions_of(json_at(spec, "nodes"), ""));

    bool acts = e.plan && !json_bool_at(spec, "preview");
    if (acts && e.type == ACTION_REFRESH && json_at(e.plan, "leader"))
        add_renewal(&e);
    if (acts && (json_array_size(e.nodes) > 0 || has_network(&e))) {
        add_changes(&e, manifest);
        if (may_have_changed(status))
            add_cleanup(&e);
    }
    return json_pack("{so so}", "steps", e.steps, "finally", e.finally);
}
