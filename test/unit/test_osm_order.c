/* Properties of the order of packages, and of what an instance's spec asks for, on random inputs.
 */

#include "test/unit/unit.h"

#include "reconcilers/osm/instance/desired.h"
#include "reconcilers/osm/package/graph.h"

#define NODES_MAX 10

typedef struct {
    Package *packages[NODES_MAX];
    size_t count;
    Problems problems;
} Graph;

static void graph_done(Graph *graph)
{
    for (size_t i = 0; i < graph->count; i++)
        package_free(graph->packages[i]);
    problems_done(&graph->problems);
}
DEFINE_AUTO_VALUE(Graph, graph_done)

/* Ids are few, so that some are given twice and some are missing. */
static Package *random_package(size_t number, uint64_t *seed)
{
    Package *package = NEW(Package, .dir = format("dir%zu", number));
    if (draw(seed, 12) == 0) {
        package->problem = xstrdup("unreadable");
        return package;
    }
    package->descriptor_path = format("%s/d.yaml", package->dir);
    package->kind = draw(seed, 4) ? PACKAGE_NSD : PACKAGE_VNFD;
    package->id = format("id%zu", draw(seed, 8) ? number : draw(seed, NODES_MAX));
    for (size_t n = package->kind == PACKAGE_NSD ? draw(seed, 4) : 0; n > 0; n--) {
        PackageKind kind = draw(seed, 4) ? PACKAGE_NSD : PACKAGE_VNFD;
        APPEND(package->dependencies, package->dependency_count,
               (Dependency){kind, format("id%zu", draw(seed, NODES_MAX))});
    }
    return package;
}

static Graph random_graph(uint64_t seed, uint64_t shuffle)
{
    Graph graph = {.count = 1 + draw(&seed, NODES_MAX)};
    for (size_t i = 0; i < graph.count; i++) {
        size_t other = draw(&shuffle, i + 1);
        graph.packages[i] = graph.packages[other];
        graph.packages[other] = random_package(i, &seed);
    }
    graph_build(graph.packages, graph.count, &graph.problems);
    return graph;
}

static size_t count_named(const Graph *graph, PackageKind kind, const char *id)
{
    size_t count = 0;
    for (size_t i = 0; i < graph->count; i++)
        count += graph->packages[i]->kind == kind && streq(text_or(graph->packages[i]->id, ""), id);
    return count;
}

/* The positions of all that a package needs, however indirectly, as bits. */
static unsigned needs_of(const Package *package, unsigned known)
{
    for (size_t i = 0; i < package->dependency_count; i++) {
        const Package *needed = package->dependencies[i].package;
        if (needed && !(known & 1U << needed->position))
            known = needs_of(needed, known | 1U << needed->position);
    }
    return known;
}

/* Returns how many of its dependencies are missing. */
static size_t check_links(const Graph *graph, const Package *package)
{
    size_t missing = 0;
    for (size_t i = 0; i < package->dependency_count; i++) {
        const Dependency *wanted = &package->dependencies[i];
        const Package *found = wanted->package;
        assert_int_equal(found != NULL, count_named(graph, wanted->kind, wanted->id) > 0);
        missing += !found;
        if (found) {
            assert_true(found->kind == wanted->kind && streq(found->id, wanted->id));
            assert_true(found->position < package->position || found->problem);
        }
    }
    return missing;
}

TEST(dependencies_come_first_and_only_duplicates_and_cycles_fail)
{
    size_t cycles = 0, duplicates = 0;
    for (uint64_t seed = 1; seed <= 3000; seed++) {
        AUTO(Graph) graph = random_graph(seed, seed);
        unsigned failed = 0;
        size_t missing = 0;
        bool unreadable = false;
        for (size_t i = 0; i < graph.count; i++) {
            assert_int_equal(graph.packages[i]->position, i);
            failed |= (graph.packages[i]->problem ? 1U : 0) << i;
            unreadable |= !graph.packages[i]->id;
        }

        for (size_t i = 0; i < graph.count; i++) {
            const Package *package = graph.packages[i];
            if (!package->id)
                continue;
            bool in_cycle = needs_of(package, 0) & 1U << i;
            assert_int_equal(package->duplicate,
                             count_named(&graph, package->kind, package->id) > 1);
            if (in_cycle)
                assert_true(needs_of(package, 0) & failed);
            else
                assert_int_equal(package->problem != NULL, package->duplicate);
            missing += check_links(&graph, package);
            cycles += in_cycle;
            duplicates += package->duplicate;
        }
        assert_int_equal(problems_count(&graph.problems, PROBLEM_WARNING),
                         unreadable ? 0 : missing);
    }
    assert_true(cycles > 100 && duplicates > 100);
}

TEST(the_order_in_which_packages_are_found_changes_nothing)
{
    for (uint64_t seed = 1; seed <= 1000; seed++) {
        AUTO(Graph) a = random_graph(seed, 2 * seed);
        AUTO(Graph) b = random_graph(seed, 2 * seed + 1);
        for (size_t i = 0; i < a.count; i++) {
            assert_string_equal(a.packages[i]->dir, b.packages[i]->dir);
            assert_string_equal(text_or(a.packages[i]->problem, ""),
                                text_or(b.packages[i]->problem, ""));
        }
    }
}

#define MEMBERS 2
#define KDUS 2
#define KEYS 3

/* Where a value can be given, from the weakest to the strongest. */
typedef enum {
    IN_CONFIG = 1,
    IN_KDUS = 2,
    IN_SECRET = 4,
} Source;

static const char *const MEMBER_NAMES[] = {"1", "web"}, *const KDU_NAMES[] = {"a", "b"};
static const char *const KEY_PATHS[] = {"x", "deep.y", "deep.z"};

/* Each Secret's key holds its own name. */
static int read_secret(UNUSED void *data, UNUSED const char *name, const char *key, json_t **ret,
                       UNUSED Error *error)
{
    *ret = json_sprintf("%s\n", key);
    return 0;
}

/* Gives one KDU values from random sources, and returns those that must result. */
static json_t *add_kdu(json_t *spec, json_t *member, const char *index, const char *name,
                       uint64_t *seed)
{
    json_t *expected = json_object(), *in_config = json_object(), *in_kdus = json_object();
    json_array_append_new(json_at(member, "additionalParamsForKdu"),
                          json_pack("{ss so}", "kdu_name", name, "additionalParams", in_config));
    json_array_append_new(json_at(spec, "kdus"), json_pack("{ss ss so}", "memberIndex", index,
                                                           "name", name, "params", in_kdus));
    for (size_t k = 0; k < KEYS; k++) {
        size_t sources = draw(seed, 8);
        AUTO(char) *secret = format("secret-%zu", draw(seed, 1000000));
        json_put_text(in_config, KEY_PATHS[k], sources & IN_CONFIG ? "config" : NULL);
        json_put_text(in_kdus, KEY_PATHS[k], sources & IN_KDUS ? "kdus" : NULL);
        if (sources & IN_SECRET)
            json_array_append_new(json_at(spec, "valuesFrom"),
                                  json_pack("{s{ss ss} ss ss ss}", "secretKeyRef", "name", "s",
                                            "key", secret, "memberIndex", index, "kdu", name,
                                            "targetPath", KEY_PATHS[k]));
        json_put_text(expected, KEY_PATHS[k],
                      sources & IN_SECRET   ? secret
                      : sources & IN_KDUS   ? "kdus"
                      : sources & IN_CONFIG ? "config"
                                            : NULL);
    }
    return expected;
}

TEST(each_value_reaches_its_own_kdu_from_its_strongest_source)
{
    for (uint64_t round = 1, seed = 1; round <= 300; round++) {
        AUTO(json_t) *spec =
            tree("{'nsName':'n','config':{'additionalParamsForVnf':[]},'kdus':[],'valuesFrom':[]}");
        AUTO(json_t) *expected = json_array();
        for (size_t m = 0; m < MEMBERS; m++) {
            json_t *index =
                m == 0 && draw(&seed, 2) ? json_integer(1) : json_string(MEMBER_NAMES[m]);
            json_t *member =
                json_pack("{so s[]}", "member-vnf-index", index, "additionalParamsForKdu");
            json_array_append_new(json_at(spec, "config.additionalParamsForVnf"), member);
            for (size_t k = 0; k < KDUS; k++)
                json_array_append_new(expected,
                                      add_kdu(spec, member, MEMBER_NAMES[m], KDU_NAMES[k], &seed));
        }

        Error error;
        AUTO(json_t) *before = json_deep_copy(spec);
        AUTO(NsDesired) order = {0};
        assert_int_equal(ns_desired_make(&order, spec, read_secret, NULL, &error), 0);
        assert_true(json_equal(spec, before));
        assert_json(order.config, "{}");
        assert_int_equal(json_array_size(order.kdus), MEMBERS * KDUS);
        for (size_t i = 0; i < json_array_size(expected); i++) {
            const json_t *kdu =
                ns_find_kdu(order.kdus, MEMBER_NAMES[i / KDUS], KDU_NAMES[i % KDUS]);
            assert_true(json_equal(json_at(kdu, "params"), json_array_get(expected, i)));
        }
        JSON_EACH(source, json_at(spec, "valuesFrom"))
            assert_true(json_contains(order.secrets, json_text_at(source, "secretKeyRef.key")));
    }
}

static int make_with_ns_params(NsDesired *desired, const char *params, Error *error)
{
    AUTO(char) *text =
        format("{'nsName': 'n', 'config': {'additionalParamsForNs': %s}, 'valuesFrom': "
               "[{'secretKeyRef': {'name': 's', 'key': 'k'}, 'targetPath': 'p'}]}",
               params);
    AUTO(json_t) *spec = tree(text);
    return ns_desired_make(desired, spec, read_secret, NULL, error);
}

TEST(a_secrets_value_is_never_dropped_for_want_of_a_mapping)
{
    Error error;
    AUTO(NsDesired) empty = {0};
    assert_int_equal(make_with_ns_params(&empty, "null", &error), 0);
    assert_json(empty.config, "{'additionalParamsForNs': {'p': 'k'}}");

    AUTO(NsDesired) list = {0};
    assert_int_equal(make_with_ns_params(&list, "['a']", &error), -1);
    assert_contains(error.message, "not a mapping");
}

RUN_TESTS(CASE(a_secrets_value_is_never_dropped_for_want_of_a_mapping),
          CASE(dependencies_come_first_and_only_duplicates_and_cycles_fail),
          CASE(the_order_in_which_packages_are_found_changes_nothing),
          CASE(each_value_reaches_its_own_kdu_from_its_strongest_source))
