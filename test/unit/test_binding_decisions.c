#include "test/unit/unit.h"

#include "reconcilers/services/binding/entries.h"
#include "reconcilers/services/binding/projection.h"
#include "reconcilers/services/binding/summary.h"

#define WORKLOAD                                                                                   \
    "{'metadata': {'name': 'web'}, 'spec': {'template': {'metadata': {'labels': {'a': 'b'}},"      \
    "'spec': {'initContainers': [{'name': 'init'}], 'containers': [{'name': 'app', 'env': ["       \
    "{'name': 'SERVICE_BINDING_ROOT', 'value': '/etc/sb/'}, {'name': 'SAME', 'valueFrom':"         \
    "{'secretKeyRef': {'name': 'creds', 'key': 'host'}}}],"                                        \
    "'volumeMounts': [{'name': 'own', 'mountPath': '/etc/sb/taken'}]}]}}}}"

static json_t *container(const json_t *workload, const char *list)
{
    return json_array_get(json_object_get(json_at(workload, "spec.template.spec"), list), 0);
}

static void project(json_t *workload, const Projection *projection)
{
    Error error;
    assert_int_equal(projection_apply(workload, projection, &error), 0);
}

TEST(each_container_gets_it_below_its_own_root)
{
    AUTO(json_t) *workload = tree(WORKLOAD);
    project(workload, &(Projection){"one", "creds", "1", "db"});
    assert_non_null(json_find(json_at(container(workload, "containers"), "volumeMounts"),
                              "mountPath", "/etc/sb/db"));
    assert_non_null(json_find(json_at(container(workload, "initContainers"), "volumeMounts"),
                              "mountPath", "/bindings/db"));
    assert_json(json_at(container(workload, "initContainers"), "env"),
                "[{'name': 'SERVICE_BINDING_ROOT', 'value': '/bindings'}]");
}

TEST(two_bindings_never_disturb_each_other_and_leave_no_trace)
{
    AUTO(json_t) *workload = tree(WORKLOAD);
    AUTO(json_t) *env = tree("[{'name': 'SAME', 'key': 'host'}, {'name': 'NEW', 'key': 'port'}]");
    Projection one = {"one", "creds", "1", "one", .env = env}, two = {"two", "other", "1", "two"};
    project(workload, &one);
    project(workload, &two);

    AUTO(json_t) *both = json_deep_copy(workload);
    project(workload, &one);
    assert_true(json_equal(workload, both));

    projection_remove(workload, "one");
    AUTO(json_t) *only_two = tree(WORKLOAD);
    project(only_two, &two);
    assert_true(json_equal(workload, only_two));

    projection_remove(workload, "two");
    assert_json(workload, WORKLOAD);
}

TEST(a_container_that_is_no_longer_listed_is_cleaned)
{
    AUTO(json_t) *workload = tree(WORKLOAD);
    AUTO(json_t) *env = tree("[{'name': 'NEW', 'key': 'port'}]");
    AUTO(json_t) *listed = tree("['app', 'absent']");
    project(workload, &(Projection){"one", "creds", "1", "db", NULL, env});
    project(workload, &(Projection){"one", "creds", "1", "db", listed, env});
    assert_json(container(workload, "initContainers"), "{'name': 'init'}");
}

static void assert_refused(const Projection *projection, const char *words)
{
    AUTO(json_t) *workload = tree(WORKLOAD);
    Error error;
    assert_int_equal(projection_apply(workload, projection, &error), -1);
    assert_contains(error.message, words);
}

TEST(nothing_of_the_owners_is_replaced)
{
    AUTO(json_t) *env = tree("[{'name': 'SAME', 'key': 'port'}]");
    AUTO(json_t) *listed = tree("['absent']");
    assert_refused(&(Projection){"one", "creds", "1", "taken"},
                   "mounts something at /etc/sb/taken");
    assert_refused(&(Projection){"one", "creds", "1", "db", .env = env}, "already sets SAME");
    assert_refused(&(Projection){"one", "creds", "1", "db", listed}, "has none of");
}

static bool has_rolled(const char *kind, const char *status)
{
    AUTO(char) *text =
        format("{'kind': '%s', 'metadata': {'generation': 2}, 'spec': {'replicas': 2},"
               "'status': {%s}}",
               kind, status);
    AUTO(json_t) *workload = tree(text);
    return workload_has_rolled(workload);
}

TEST(a_rollout_is_over_when_no_old_pod_is_left)
{
#define UP "'updatedReplicas': 2, 'availableReplicas': 2"
#define NODES "'observedGeneration': 2, 'desiredNumberScheduled': 3, 'numberAvailable': 3"
    assert_true(has_rolled("Deployment", "'observedGeneration': 2, 'replicas': 2, " UP));
    assert_false(has_rolled("Deployment", "'observedGeneration': 1, 'replicas': 2, " UP));
    assert_false(has_rolled("Deployment", "'observedGeneration': 2, 'replicas': 3, " UP));
    assert_false(has_rolled("Deployment", "'observedGeneration': 2, 'replicas': 2, "
                                          "'terminatingReplicas': 1, " UP));
    assert_true(has_rolled("DaemonSet", NODES ", 'updatedNumberScheduled': 3"));
    assert_false(has_rolled("DaemonSet", NODES ", 'updatedNumberScheduled': 2"));
}

TEST(any_credentials_make_a_valid_secret)
{
    AUTO(json_t) *spec = tree("{'provider': 'us'}");
    AUTO(json_t) *resolved =
        tree("{'serviceName': 'db-apb', 'credentials': {'a b': 1, 'a_b': 2, '..': [true],"
             "'x/y': '', 'DB_HOST': 'alias', 'host': 'own', 'DB_TYPE': 'mysql',"
             "'provider': 'them'}}");
    AUTO(json_t) *entries = binding_entries(spec, resolved);
    assert_json(entries,
                "{'a_b': '2', '_.': '[true]', 'x_y': '', 'DB_HOST': 'alias', 'host': 'own',"
                "'DB_TYPE': 'mysql', 'type': 'mysql', 'provider': 'us'}");
}

#define BINDING(name, state, at)                                                                   \
    "{'metadata': {'name': '" name                                                                 \
    "'}, 'status': {'lastOperation': {'type': 'bind', 'state': '" state "', 'updatedAt': '" at     \
    "'}}}"

static char *chosen(const char *bindings_text, const char *shown_text)
{
    AUTO(json_t) *bindings = tree(bindings_text);
    AUTO(json_t) *shown = tree(shown_text);
    AUTO(json_t) *entry = last_binding_of(bindings, shown);
    return xstrdup(json_text_at(entry, "name"));
}

TEST(the_last_binding_is_the_latest_with_running_ones_first)
{
    const char *tied = "[" BINDING("a", "Succeeded", "1") "," BINDING("b", "Failed", "1") "]";
    const char *running =
        "[" BINDING("a", "Succeeded", "3") "," BINDING("b", "InProgress", "1") "]";
    const char *unbound = "{'name': 'z', 'type': 'unbind', 'state': 'Succeeded', 'updatedAt': '2'}";
    assert_owned_equal(chosen(running, unbound), "b");
    assert_owned_equal(chosen(tied, unbound), "z");
    assert_owned_equal(chosen(tied, "{'name': 'b'}"), "b");
    assert_owned_equal(chosen(tied, "{}"), "a");
    assert_owned_equal(chosen("[]", "{'name': 'z', 'type': 'unbind', 'state': 'InProgress'}"), "");
}

RUN_TESTS(CASE(each_container_gets_it_below_its_own_root),
          CASE(two_bindings_never_disturb_each_other_and_leave_no_trace),
          CASE(a_container_that_is_no_longer_listed_is_cleaned),
          CASE(nothing_of_the_owners_is_replaced), CASE(a_rollout_is_over_when_no_old_pod_is_left),
          CASE(any_credentials_make_a_valid_secret),
          CASE(the_last_binding_is_the_latest_with_running_ones_first))
