/* SaltClusterAction: waits for its cluster's lock, and then is a sequence whose first step finds
 * out what the others are. */

#include "base/buf.h"
#include "base/text.h"
#include "controller/runtime/in_use.h"
#include "reconcilers/salt/cluster/expand.h"
#include "reconcilers/salt/cluster/inventory.h"
#include "reconcilers/salt/cluster/lock.h"
#include "reconcilers/salt/cluster/plan.h"
#include "reconcilers/salt/orchestration/sequence.h"

static bool is_under_way(Span action)
{
    return operation_runs_in(action) && scan_path(action, "status.cluster").size > 0;
}

static char *needed_cluster(Span action)
{
    return is_under_way(action) ? key_named_at(action, "spec.clusterRef.name") : xstrdup("");
}

static char *needed_master(Span action)
{
    return is_under_way(action) ? key_named_at(action, "status.cluster.masterRef.name")
                                : xstrdup("");
}

static const Use USES_CLUSTER = {&SALT_CLUSTER_ACTION, &SALT_CLUSTER,
                                 &(const Index){"needed-cluster", needed_cluster}};
static const Use USES_MASTER = {&SALT_CLUSTER_ACTION, &SALT_MASTER,
                                &(const Index){"needed-master", needed_master}};

static json_t *get_cluster(Reconcile *r)
{
    const char *name = json_text_at(r->spec, "clusterRef.name");
    return reconcile_get(r, (Ref){&SALT_CLUSTER, r->namespace, name});
}

/* A new object with its `steps` and `finally`. */
static json_t *expand(Reconcile *r)
{
    AUTO(json_t) *cluster = get_cluster(r);
    return action_expand(r->spec, r->status.draft,
                         json_text_at(cluster, "spec.networkPlugin.manifest"));
}

static Usec window_left(const Reconcile *r)
{
    return action_window_left(r->spec, r->status.draft, clock_wall());
}

static int may_start(Reconcile *r, const json_t *step, const char **ret_reason)
{
    if (window_left(r) > 0)
        return 0;
    *ret_reason = "WindowClosed";
    return fail(&r->error, ERROR_INVALID, "the window closed at %s, before \"%s\"",
                json_text_at(r->spec, "notAfter"), json_text_at(step, "description"));
}

/* A restored action may find an old report, and keeps it only if it is newer than the cluster's. */
static int record_nodes(Reconcile *r, json_t *cluster, const json_t *report, json_t *nodes)
{
    Usec listed = clock_wall(), refreshed = json_time_at(cluster, "status.refreshedAt", 0);
    if (!cluster || (json_bool_at(r->status.draft, "restored") &&
                     (!time_parse(json_text_at(report, "at"), &listed) || listed < refreshed)))
        return 0;

    AUTO(Status) status = manager_open_status(r->manager, &SALT_CLUSTER, cluster);
    json_put(status.draft, "nodes", json_incref(nodes));
    json_put_text(status.draft, "version", inventory_lowest_version(nodes, false));
    json_put_text(status.draft, "refreshedAt", time_text(listed).text);
    return status_save(&status, &r->error) < 0 && !status.gone ? -1 : 0;
}

static json_t *find_neighbours(Reconcile *r)
{
    const char *master = json_text_at(r->status.draft, "cluster.masterRef.name");
    AUTO(json_t) *clusters = reconcile_select(r, &SALT_CLUSTER, &BY_NAMESPACE, r->namespace);
    json_t *neighbours = json_array();
    JSON_EACH(other, clusters)
        if (!streq(name_of(other), json_text_at(r->spec, "clusterRef.name")) &&
            streq(json_text_at(other, "spec.masterRef.name"), master))
            json_array_append(neighbours, other);
    return neighbours;
}

static int make_plan(Reconcile *r, const json_t *report, const json_t *known,
                     const char **ret_reason)
{
    AUTO(json_t) *cluster = get_cluster(r);
    AUTO(json_t) *neighbours = find_neighbours(r);
    PlanInputs inputs = {r->spec,
                         json_at(r->status.draft, "cluster"),
                         report,
                         known,
                         neighbours,
                         json_bool_at(r->status.draft, "restored"),
                         json_time_at(cluster, "metadata.creationTimestamp", 0)};
    json_t *plan = NULL;
    if (action_plan(&inputs, &plan, ret_reason, &r->error) < 0)
        return -1;
    json_put(r->status.draft, "plan", plan);
    return 0;
}

static const json_t *report_in(const json_t *states)
{
    JSON_EACH_MEMBER(id, state, states)
        if (json_at(state, "changes.report"))
            return json_at(state, "changes.report");
    return NULL;
}

/* A closing refresh that cannot list the nodes is no failure: it would be retried for ever, and
 * keep from the queue the very action that could mend the cluster. But for RefreshNodes, which
 * has that step only after an expiry, the list is the result. */
static int succeeded(Reconcile *r, const json_t *step, const json_t *states,
                     const char **ret_reason)
{
    bool is_first = streq(json_text_at(step, "name"), STEP_INSPECT);
    if (!is_first && !streq(json_text_at(step, "name"), STEP_REFRESH))
        return 0;

    AUTO(json_t) *cluster = get_cluster(r);
    AUTO(json_t) *nodes = NULL;
    const json_t *report = report_in(states), *known = json_at(cluster, "status.nodes");
    Error unlisted;
    if (inventory_read(report, known, &nodes, &unlisted) == 0 &&
        record_nodes(r, cluster, report, nodes) < 0)
        return -1;

    if (is_first)
        return make_plan(r, report, known, ret_reason);
    if (!nodes && action_type(r->spec) == ACTION_REFRESH) {
        *ret_reason = "CannotListNodes";
        return fail(&r->error, ERROR_INVALID, "%s", unlisted.message);
    }
    if (nodes)
        json_put(r->status.draft, "cordoned",
                 action_left_cordoned(json_at(r->status.draft, "plan"), nodes));
    return 0;
}

/* The node that was worked on last, or NULL. */
static const json_t *last_node(const Reconcile *r, const json_t *steps)
{
    const json_t *node = NULL;
    JSON_EACH(job, json_at(r->status.draft, "runnerJobs")) {
        const json_t *step = json_find(steps, "name", json_text_at(job, "name"));
        if (json_at(job, "jid") && json_at(step, "pillar.lastop.node"))
            node = json_at(step, "pillar.lastop.node");
    }
    return node;
}

static void describe_cordons(Reconcile *r, OperationState state, Buf *text)
{
    const json_t *cordoned = json_at(r->status.draft, "cordoned");
    JSON_EACH(name, cordoned)
        buf_printf(text, "%s%s", name_at ? ", " : "; left cordoned: ", json_text(name));
    if (cordoned || !json_find(json_at(r->status.draft, "runnerJobs"), "name", STEP_REFRESH))
        return;

    buf_add_text(text, "; the nodes could not be listed afterwards");
    AUTO(json_t) *lists = expand(r);
    const json_t *node = last_node(r, json_at(lists, "steps"));
    ActionType type = action_type(r->spec);
    if (node && state != OPERATION_SUCCEEDED && (type == ACTION_UPGRADE || type == ACTION_REMOVE))
        buf_printf(text, ", and %s may be left cordoned", json_text_at(node, "name"));
}

static char *summary(Reconcile *r, OperationState state, const char *proposed)
{
    AUTO(Buf) ending = buf_make(DESCRIPTION_MAX / 2);
    describe_cordons(r, state, &ending);

    AUTO(char) *done = action_plan_summary(r->spec, json_at(r->status.draft, "plan"));
    AUTO(char) *beginning =
        text_clean(state == OPERATION_SUCCEEDED ? done : proposed, DESCRIPTION_MAX - ending.size);
    return format("%s%s", beginning, buf_text(&ending));
}

static Outcome advance(Reconcile *r)
{
    AUTO(char) *master = xstrdup(json_text_at(r->status.draft, "cluster.masterRef.name"));
    if (in_use_hold(r, &USES_CLUSTER) < 0 || in_use_hold(r, &USES_MASTER) < 0)
        return outcome_retry(r, "CannotClaim");
    AUTO(json_t) *lists = expand(r);
    return sequence_advance(r,
                            &(Sequence){master, json_at(lists, "steps"), json_at(lists, "finally"),
                                        may_start, succeeded, summary});
}

/* The action keeps a copy of the cluster's spec, since its clean-up must undo what it did even if
 * the cluster is edited meanwhile. */
static Outcome start_with_lock(Reconcile *r, const json_t *cluster)
{
    json_t *spec = json_deep_copy(json_at(cluster, "spec"));
    json_object_del(json_at(spec, "networkPlugin"), "manifest");
    json_object_del(spec, "suspend");
    json_put(r->status.draft, "cluster", spec);
    return reconcile_save(r) < 0 ? outcome_retry(r, "CannotStart") : advance(r);
}

/* Describes what keeps the action from starting. */
static char *obstacle(const Reconcile *r, const json_t *cluster, const char **ret_reason)
{
    const char *name = json_text_at(r->spec, "clusterRef.name");
    const char *current = json_text_at(cluster, "status.currentAction.name");
    Usec due = json_time_at(r->spec, "notBefore", 0);
    if (!cluster || is_deleting(cluster)) {
        *ret_reason = "ClusterNotFound";
        return format("SaltCluster %s %s", name, cluster ? "is being deleted" : "does not exist");
    }
    if (due > clock_wall()) {
        *ret_reason = "Scheduled";
        return format("not before %s", time_text(due).text);
    }
    if (json_bool_at(cluster, "spec.suspend")) {
        *ret_reason = "Suspended";
        return format("SaltCluster %s is suspended", name);
    }
    *ret_reason = is_stalled(cluster) ? "QueueHeld" : "Queued";
    if (is_stalled(cluster))
        return format("waiting until %s, which did not succeed, is acknowledged", current);
    return format("waiting for %s", text_or(current, "its turn"));
}

static Outcome wait_for_lock(Reconcile *r)
{
    AUTO(json_t) *cluster = get_cluster(r);
    Usec left = window_left(r);
    if (left <= 0) {
        AUTO(char) *text = format("the window closed at %s, before its turn came",
                                  json_text_at(r->spec, "notAfter"));
        engine_end(&r->status, OPERATION_FAILED, "WindowClosed", text);
        return outcome_after(outcome_of_operation(r), 0);
    }
    if (lock_is_held_by(cluster, r->object) && !is_deleting(cluster))
        return start_with_lock(r, cluster);

    const char *reason = NULL;
    AUTO(char) *description = obstacle(r, cluster, &reason);
    operation_queue(&r->status, reason, description);
    if (streq(reason, "Scheduled"))
        left = MIN(left, json_time_at(r->spec, "notBefore", 0) - clock_wall());
    return outcome_after(outcome_unchanged(), left);
}

/* An ended action stays while it holds the queue, and until the cluster has noted how it ended. */
static Outcome settle(Reconcile *r)
{
    AUTO(json_t) *cluster = get_cluster(r);
    if (lock_is_held_by(cluster, r->object) || action_holds_queue(r->object))
        return outcome_of_operation(r);
    return sequence_finalize(r);
}

/* One that may have begun is left for the release that can clean up after it. */
static Outcome refuse_type(Reconcile *r)
{
    const char *type = json_text_at(r->spec, "type");
    if (json_at(r->status.draft, "runnerJobs") ||
        (json_bool_at(r->status.draft, "restored") && !is_deleting(r->object)))
        return sequence_refuse_unknown(r, "type", type);

    AUTO(char) *text = format("this release of lastop does not know the type \"%s\"", type);
    engine_end(&r->status, OPERATION_FAILED, "NotSupported", text);
    return outcome_after(outcome_of_operation(r), 0);
}

static Outcome action_reconcile(Reconcile *r)
{
    /* Saved on its own, because adding the finalizer changes the resourceVersion. */
    if (!json_at(r->status.draft, "sequence")) {
        json_put(r->status.draft, "sequence", json_integer(action_sequence(r->object)));
        if (reconcile_save(r) < 0)
            return outcome_retry(r, "CannotClaim");
    }
    if (sequence_claim(r, json_text_at(r->spec, "type")) < 0)
        return outcome_retry(r, "CannotClaim");

    if (!operation_in(r->status.draft).running)
        return settle(r);
    if (action_type(r->spec) == ACTION_UNKNOWN)
        return refuse_type(r);
    if (json_at(r->status.draft, "cluster") || action_needs_no_lock(r->object, r->status.draft))
        return advance(r);
    return wait_for_lock(r);
}

static void action_forget(void *data, const char *key)
{
    tracker_forget(((Salt *)data)->tracker, &SALT_CLUSTER_ACTION, key);
}

void salt_actions_install(Manager *manager, Salt *salt)
{
    in_use_track(manager, &USES_CLUSTER);
    in_use_track(manager, &USES_MASTER);
    manager_control(manager, &(ControllerSpec){"saltclusteraction", &SALT_CLUSTER_ACTION,
                                               action_reconcile, action_forget, salt});
}
