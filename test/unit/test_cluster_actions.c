#include "base/buf.h"
#include "reconcilers/salt/cluster/expand.h"
#include "reconcilers/salt/cluster/inventory.h"
#include "reconcilers/salt/cluster/plan.h"
#include "reconcilers/salt/cluster/release.h"
#include "test/unit/unit.h"

#define CLUSTER "{'managementNode':'mgmt','provider':'p','saltenv':'base','minionTimeout':'1m30s'}"
#define UPGRADE "{'type':'UpgradeNode','version':'v1.34.3'}"

/* What one test varies. */
typedef struct {
    json_t *report, *cluster, *known, *neighbours, *action, *plan, *status;
    Error error;
} World;

static void world_done(World *w)
{
    json_t *all[] = {w->report, w->cluster, w->known, w->neighbours, w->action, w->plan, w->status};
    for (size_t i = 0; i < COUNT(all); i++)
        json_decref(all[i]);
}
DEFINE_AUTO_VALUE(World, world_done)

static json_t *minions(const World *w)
{
    return json_at(w->report, "minions");
}

static json_t *listed(const World *w, const char *name)
{
    return json_find(json_at(w->report, "nodes"), "name", name);
}

static void add_minion(World *w, const char *name)
{
    AUTO(char) *id = format("%s.example", name);
    json_object_set_new(
        minions(w), id,
        json_pack("{ss+ ss ss}", "machineID", "id-", name, "host", name, "address", "10.0.0.1"));
}

/* Nodes w10, w2, cp2 and cp1, whose minions are NAME.example; and the free minions new and mgmt. */
static World world(void)
{
    static const char *const names[] = {"w10", "w2", "cp2", "cp1"};
    World w = {tree("{'nodes':[],'minions':{'mgmt':{'address':'10.0.0.9'}},'states':['list',"
                    "'bootstrap','network','join','remove','upgrade','snapshot']}"),
               tree(CLUSTER)};
    for (size_t i = 0; i < COUNT(names); i++) {
        json_array_append_new(json_at(w.report, "nodes"),
                              json_pack("{ss ss+ ss ss ss sb}", "name", names[i], "machineID",
                                        "id-", names[i], "role", i < 2 ? "" : "control-plane",
                                        "version", "v1.33.5", "address", "10.0.0.1", "ready", 1));
        add_minion(&w, names[i]);
    }
    add_minion(&w, "new");
    return w;
}

static void forget_nodes(World *w)
{
    json_put(w->report, "nodes", NULL);
    json_put_text(w->report, "error", "no kubeconfig");
    json_put(w->report, "absent", json_true());
}

/* The plan's summary, or "Reason: message". */
static char *decide(World *w, const char *action)
{
    json_decref(w->action);
    json_decref(TAKE(w->plan));
    w->action = tree(action);
    const char *reason = NULL;
    PlanInputs inputs = {w->action, w->cluster,    w->report,
                         w->known,  w->neighbours, json_bool_at(w->status, "restored")};
    if (action_plan(&inputs, &w->plan, &reason, &w->error) < 0)
        return format("%s: %s", reason, w->error.message);
    return action_plan_summary(w->action, w->plan);
}

#define assert_decides(w, action, expected) assert_owned_equal(decide(w, action), expected)

static json_t *expansion(World *w, const char *action)
{
    free(decide(w, action));
    AUTO(json_t) *status = json_pack("{sO sO*}", "cluster", w->cluster, "plan", w->plan);
    if (w->status)
        json_object_update(status, w->status);
    return action_expand(w->action, status, "kind: List");
}

/* "step step | finally", where a step is its states' last names joined by +. */
static char *outline(World *w, const char *action)
{
    AUTO(json_t) *lists = expansion(w, action);
    Buf text = buf_make(BUF_UNLIMITED);
    for (int finally = 0; finally <= 1; finally++) {
        JSON_EACH(step, json_at(lists, finally ? "finally" : "steps"))
            JSON_EACH(mod, json_at(step, "mods"))
                buf_printf(&text, "%s%s", mod_at ? "+" : " ", strrchr(json_text(mod), '.') + 1);
        buf_add_text(&text, finally ? "" : " |");
    }
    return text_trim(buf_steal(&text));
}

TEST(versions_compare_by_number)
{
    assert_true(release_compare(release_of("v1.9.12"), release_of("1.10.0")) < 0);
    assert_int_equal(release_compare(release_of("v1.34.3+k3s1"), release_of("1.34.3")), 0);
    const char *bad[] = {"", "v", "1.34", "1..3", "1.34.", "latest", "1.99999999999.0"};
    for (size_t i = 0; i < COUNT(bad); i++)
        assert_false(release_is_known(release_of(bad[i])));
}

TEST(nodes_are_matched_by_machine_id_and_a_silent_minion_is_remembered)
{
    AUTO(World) w = world();
    AUTO(json_t) *nodes = NULL;
    assert_int_equal(inventory_read(w.report, NULL, &w.known, &w.error), 0);
    assert_json(json_array_get(w.known, 0),
                "{'name':'cp1','role':'control-plane','version':'1.33.5','machineID':'id-cp1',"
                "'address':'10.0.0.1','ready':true,'cordoned':false,'minion':'cp1.example',"
                "'responding':true}");

    json_object_del(minions(&w), "w2.example");
    json_put_text(json_object_get(minions(&w), "w10.example"), "machineID", "reinstalled");
    json_put_text(json_object_get(minions(&w), "new.example"), "machineID", "id-cp2");
    assert_int_equal(inventory_read(w.report, w.known, &nodes, &w.error), 0);
    assert_string_equal(json_text_at(json_find(nodes, "name", "w2"), "minion"), "w2.example");
    assert_false(json_bool_at(json_find(nodes, "name", "w2"), "responding"));
    assert_null(json_at(json_find(nodes, "name", "w10"), "minion"));
    assert_null(json_at(json_find(nodes, "name", "cp2"), "minion"));
}

TEST(a_listing_that_is_missing_or_malformed_is_refused)
{
    AUTO(World) w = world();
    json_put_text(listed(&w, "w2"), "name", "w2\nProxyCommand x");
    assert_decides(&w, "{'type':'RefreshNodes'}",
                   "CannotListNodes: the provider lists a node named \"w2\nProxyCommand x\"");
    for (int i = 0; i < CLUSTER_NODES_MAX; i++)
        json_array_append(json_at(w.report, "nodes"), listed(&w, "cp1"));
    assert_decides(&w, UPGRADE, "CannotListNodes: the cluster has more than 1000 nodes");
    forget_nodes(&w);
    assert_decides(&w, UPGRADE, "CannotListNodes: cannot list the nodes: no kubeconfig");
    json_put(w.report, "states", NULL);
    assert_decides(&w, UPGRADE, "NotSupported: provider p has no state lastop.providers.p.list");
}

TEST(an_upgrade_takes_control_planes_first_and_a_repeat_skips_finished_nodes)
{
    AUTO(World) w = world();
    assert_decides(&w, UPGRADE,
                   "upgraded cp1 (1.33.5), cp2 (1.33.5), w2 (1.33.5), w10 (1.33.5) to 1.34.3");
    assert_true(json_bool_at(json_array_get(json_at(w.plan, "nodes"), 0), "first"));

    json_put_text(listed(&w, "cp1"), "version", "v1.34.3");
    json_put_text(listed(&w, "cp2"), "version", "v1.34.3");
    json_put(listed(&w, "cp2"), "upgrading", json_true());
    json_put(listed(&w, "cp2"), "cordoned", json_true());
    json_put(listed(&w, "w2"), "cordoned", json_true());
    assert_decides(&w, UPGRADE,
                   "upgraded cp2 (1.34.3), w2 (1.33.5), w10 (1.33.5) to 1.34.3; already done: cp1");
    assert_null(json_at(json_array_get(json_at(w.plan, "nodes"), 0), "first"));

    AUTO(json_t) *cordoned = action_left_cordoned(w.plan, json_at(w.report, "nodes"));
    assert_json(cordoned, "['cp2']");
}

TEST(an_upgrade_is_refused_before_anything_is_touched)
{
    AUTO(World) w = world();
    assert_decides(&w, "{'type':'UpgradeNode','version':'1.35.0'}",
                   "SkipsMinorVersion: node cp1 has 1.33.5; upgrade it to 1.34 first");
    assert_decides(&w, "{'type':'UpgradeNode','version':'1.33.4'}",
                   "InvalidVersion: node cp1 has 1.33.5 already, and is not downgraded");
    assert_decides(&w, "{'type':'UpgradeNode','version':'1.34.3','nodes':[{'name':'w2'}]}",
                   "ControlPlaneBehind: control plane cp1 has 1.33.5; upgrade it first");
    assert_decides(&w, "{'type':'UpgradeNode','version':'1.34.3','nodes':[{'name':'w3'}]}",
                   "InvalidNode: w3 is not a node of the cluster");
    json_object_del(minions(&w), "w10.example");
    assert_decides(&w, UPGRADE,
                   "MinionSilent: no minion answers for node w10, or its machine-id is not unique");
    json_put(listed(&w, "w2"), "ready", json_false());
    assert_decides(&w, UPGRADE, "NodeNotReady: node w2 is not Ready");
    assert_owned_equal(outline(&w, UPGRADE), "inspect |");
}

TEST(removal_keeps_a_control_plane_and_the_management_node)
{
    AUTO(World) w = world();
    assert_decides(&w, "{'type':'RemoveNode','nodes':[{'name':'cp1'},{'minion':'cp2.example'}]}",
                   "LastControlPlane: the last control plane cannot be removed");
    assert_decides(&w, "{'type':'RemoveNode','nodes':[{'name':'cp1'},{'minion':'cp1.example'}]}",
                   "removed cp1");
    assert_string_equal(json_text_at(w.plan, "leader.name"), "cp2");
    assert_decides(&w, "{'type':'RemoveNode','nodes':[{'name':'cp1','role':'worker'}]}",
                   "InvalidNode: the role of node cp1 is control-plane, not worker");
    json_put_text(w.cluster, "managementNode", "w2.example");
    assert_decides(
        &w, "{'type':'RemoveNode','nodes':[{'name':'w2'}]}",
        "InvalidNode: w2.example is the management node; give the cluster another one first");
}

TEST(a_pod_without_a_controller_refuses_only_the_actions_that_drain_its_node)
{
    AUTO(World) w = world();
    const char *refusal = "UnmanagedPods: node w2 cannot be drained until these pods, which no "
                          "controller would replace, are deleted: a/b, c/d";
    json_put(listed(&w, "w2"), "unmanagedPods", tree("['a/b','c/d']"));
    assert_decides(&w, UPGRADE, refusal);
    assert_decides(&w, "{'type':'RemoveNode','preview':true,'nodes':[{'name':'w2'}]}", refusal);
    assert_decides(&w, "{'type':'RemoveNode','nodes':[{'name':'w10'}]}", "removed w10");
}

TEST(a_refresh_renews_the_credentials_also_once_they_have_expired)
{
    AUTO(World) w = world();
    const char *refresh = "{'type':'RefreshNodes'}";
    const char *preview = "{'type':'RefreshNodes','preview':true}";
    const char *refusal = "CannotListNodes: cannot list the nodes: expired";
    json_array_append_new(json_at(w.report, "states"), json_string("renew"));
    json_object_del(minions(&w), "cp1.example");
    assert_owned_equal(outline(&w, preview), "inspect |");
    assert_owned_equal(outline(&w, refresh), "inspect renew |");
    assert_string_equal(json_text_at(w.plan, "leader.name"), "cp2");

    assert_int_equal(inventory_read(w.report, NULL, &w.known, &w.error), 0);
    json_object_del(minions(&w), "cp2.example");
    assert_owned_equal(outline(&w, refresh), "inspect |");

    json_put(w.report, "nodes", NULL);
    json_put_text(w.report, "error", "expired");
    assert_decides(&w, refresh, refusal);
    json_put(w.report, "expired", json_true());
    assert_owned_equal(outline(&w, refresh), "inspect renew inspect |");
    assert_decides(&w, preview, refusal);
    assert_decides(&w, UPGRADE, refusal);
    json_array_clear(w.known);
    assert_decides(&w, refresh, refusal);
}

TEST(a_silent_node_is_removed_only_by_force)
{
    AUTO(World) w = world();
    json_object_del(minions(&w), "w2.example");
    json_put(w.cluster, "lockedPackages", tree("['kubelet']"));
    assert_decides(
        &w, "{'type':'RemoveNode','nodes':[{'name':'w2'}]}",
        "MinionSilent: no minion answers for node w2; with force, it is removed without a reset");
    assert_owned_equal(
        outline(&w, "{'type':'RemoveNode','force':true,'nodes':[{'name':'w2'},{'name':'w10'}]}"),
        "inspect remove remove+unlock | inspect");
}

TEST(a_join_takes_only_free_minions)
{
    AUTO(World) w = world();
    const char *join = "{'type':'JoinNode','nodes':[{'minion':'new.example'}]}";
    assert_decides(&w,
                   "{'type':'JoinNode','nodes':[{'minion':'w2.example'},{'minion':'new.example'}]}",
                   "joined new at 1.33.5; already done: w2");
    assert_decides(&w, "{'type':'JoinNode','nodes':[{'minion':'new.example','name':'w2'}]}",
                   "InvalidNode: new.example cannot be named w2, as another node is");
    assert_decides(&w, "{'type':'JoinNode','nodes':[{'minion':'new.example','address':'1.2'}]}",
                   "InvalidNode: new.example needs an IP address, not \"1.2\"");
    assert_decides(&w, "{'type':'JoinNode','version':'1.34.0','nodes':[{'minion':'new.example'}]}",
                   "InvalidVersion: a node cannot be newer than the control plane (1.33.5)");
    assert_decides(&w, "{'type':'JoinNode','nodes':[{'minion':'gone'}]}",
                   "MinionSilent: minion gone does not answer");
    w.neighbours =
        tree("[{'metadata':{'name':'b'},'status':{'nodes':[{'minion':'new.example'}]}}]");
    assert_decides(&w, join, "InvalidNode: new.example is a node of cluster b");
    json_put_text(json_object_get(minions(&w), "new.example"), "machineID", "id-w2");
    assert_decides(&w, join, "InvalidNode: new.example has the machine-id of another node");
}

#define BOOTSTRAP                                                                                  \
    "{'type':'Bootstrap','version':'1.33.5','nodes':[{'minion':'new.example'},"                    \
    "{'minion':'cp1.example','role':'control-plane'}]}"

TEST(a_bootstrap_runs_in_order_and_a_repeat_does_not_initialise_again)
{
    AUTO(World) w = world();
    json_put(w.cluster, "loadBalancer", tree("{'minion':'mgmt','port':8443}"));
    json_put(w.cluster, "networkPlugin", json_object());
    json_put(w.cluster, "lockedPackages", tree("['kubelet']"));
    assert_owned_equal(outline(&w, BOOTSTRAP), "inspect network join | inspect lock");
    assert_decides(&w,
                   "{'type':'Bootstrap','nodes':[{'minion':'new.example','role':'control-plane'}]}",
                   "AlreadyBootstrapped: the cluster has nodes already; use JoinNode");

    forget_nodes(&w);
    assert_owned_equal(outline(&w, BOOTSTRAP),
                       "inspect load_balancer bootstrap network join | inspect lock");
    assert_string_equal(json_text_at(w.plan, "endpoint"), "10.0.0.9:8443");

    w.known = tree("[{'name':'cp1'}]");
    assert_decides(&w, BOOTSTRAP, "CannotListNodes: cannot list the nodes: no kubeconfig");
}

TEST(a_failure_to_list_is_not_taken_for_an_absent_cluster)
{
    AUTO(World) w = world();
    json_put(w.cluster, "loadBalancer", tree("{'minion':'mgmt','port':8443}"));
    json_put(w.report, "nodes", NULL);
    json_put_text(w.report, "error", "connection refused");
    assert_decides(&w, BOOTSTRAP, "CannotListNodes: cannot list the nodes: connection refused");
    assert_owned_equal(outline(&w, BOOTSTRAP), "inspect |");
}

TEST(a_restored_action_finds_its_plan_again_and_cleans_up_only_after_work)
{
    AUTO(World) w = world();
    forget_nodes(&w);
    w.known = tree("[{'name':'cp1'}]");
    w.neighbours = tree("[{'status':{'nodes':[{'minion':'new.example'}]}}]");
    w.status = tree("{'restored':true,'runnerJobs':[{'name':'inspect','jid':'1'},"
                    "{'name':'bootstrap-1'}]}");
    assert_owned_equal(outline(&w, BOOTSTRAP), "inspect bootstrap join |");
    json_put_text(json_array_get(json_at(w.status, "runnerJobs"), 1), "jid", "2");
    assert_owned_equal(outline(&w, BOOTSTRAP), "inspect bootstrap join | inspect");
}

TEST(a_retried_after_hook_brings_a_key_of_its_own)
{
    AUTO(World) w = world();
    const char *remove = "{'type':'RemoveNode','nodes':[{'name':'w2'}]}";
    json_array_append_new(json_at(w.report, "states"), json_string("after"));
    w.status = tree("{'runnerJobs':[{'name':'after','attempt':1,'state':'Failed'}]}");
    assert_owned_equal(outline(&w, remove), "inspect remove | after inspect");

    const char *retry = "inspect add_ssh_key remove | add_ssh_key+after remove_ssh_key inspect";
    json_put(w.cluster, "ssh", json_object());
    assert_owned_equal(outline(&w, remove), retry);
    json_put(w.status, "runnerJobs", tree("[{'name':'after','attempt':2,'state':'Starting'}]"));
    assert_owned_equal(outline(&w, remove), retry);
    json_put(w.status, "runnerJobs", tree("[{'name':'after','attempt':1,'state':'Starting'}]"));
    assert_owned_equal(outline(&w, remove),
                       "inspect add_ssh_key remove | after remove_ssh_key inspect");
}

TEST(key_and_hooks_surround_the_work_and_a_preview_has_none)
{
    AUTO(World) w = world();
    const char *one = "{'type':'UpgradeNode','version':'1.34.3','nodes':[{'name':'cp2'}]}";
    json_put(w.cluster, "ssh.keyLifetime", json_string("2h"));
    json_put(w.cluster, "lockedPackages", tree("['kubelet']"));
    json_array_append_new(json_at(w.report, "states"), json_string("before"));
    json_array_append_new(json_at(w.report, "states"), json_string("after"));
    assert_owned_equal(outline(&w, one), "inspect add_ssh_key before snapshot unlock+upgrade+lock "
                                         "| after remove_ssh_key inspect lock");

    AUTO(json_t) *lists = expansion(&w, one);
    const json_t *key = json_find(json_at(lists, "steps"), "name", "add-ssh-key");
    assert_json(json_at(key, "pillar.lastop.minions"), "['cp2.example','cp1.example']");
    assert_int_equal(json_int_at(key, "pillar.lastop.keyLifetime"), 7200);
    assert_int_equal(json_int_at(key, "pillar.lastop.minionTimeout"), 90);
    assert_true(json_bool_at(json_find(json_at(lists, "steps"), "name", "upgrade-1"), "atomic"));

    assert_owned_equal(outline(&w, "{'type':'UpgradeNode','version':'1.34.3','preview':true}"),
                       "inspect |");
    assert_owned_equal(outline(&w, "{'type':'UpgradeNode','version':'1.33.5'}"), "inspect |");
    assert_owned_equal(outline(&w, "{'type':'RefreshNodes'}"), "inspect |");
}

/* With no step at all, cancelling a queued action would count as its success. */
TEST(an_action_has_its_first_step_before_it_has_its_turn)
{
    AUTO(json_t) *spec = tree(UPGRADE);
    AUTO(json_t) *lists = action_expand(spec, NULL, "");
    assert_non_null(json_find(json_at(lists, "steps"), "name", STEP_INSPECT));
}

RUN_TESTS(CASE(an_action_has_its_first_step_before_it_has_its_turn),
          CASE(versions_compare_by_number),
          CASE(nodes_are_matched_by_machine_id_and_a_silent_minion_is_remembered),
          CASE(a_listing_that_is_missing_or_malformed_is_refused),
          CASE(an_upgrade_takes_control_planes_first_and_a_repeat_skips_finished_nodes),
          CASE(an_upgrade_is_refused_before_anything_is_touched),
          CASE(removal_keeps_a_control_plane_and_the_management_node),
          CASE(a_pod_without_a_controller_refuses_only_the_actions_that_drain_its_node),
          CASE(a_refresh_renews_the_credentials_also_once_they_have_expired),
          CASE(a_silent_node_is_removed_only_by_force), CASE(a_join_takes_only_free_minions),
          CASE(a_bootstrap_runs_in_order_and_a_repeat_does_not_initialise_again),
          CASE(a_failure_to_list_is_not_taken_for_an_absent_cluster),
          CASE(a_restored_action_finds_its_plan_again_and_cleans_up_only_after_work),
          CASE(a_retried_after_hook_brings_a_key_of_its_own),
          CASE(key_and_hooks_surround_the_work_and_a_preview_has_none))
