#include "test/unit/unit.h"

#include "reconcilers/osm/helm/status.h"
#include "reconcilers/osm/helm/values.h"
#include "reconcilers/osm/instance/ns_step.h"
#include "reconcilers/osm/instance/release.h"
#include "reconcilers/osm/sync/compare.h"

#define KDUR                                                                                       \
    "{'kdu-name': 'k', 'helm-chart': 'r/c:1.0.0', 'additionalParams': {'a': 1, 'm': {'x': 1}}}"
#define ACTION(id, state, primitive, params)                                                       \
    "{'_id': '" id "', 'operationState': '" state                                                  \
    "', 'operationParams': {'primitive': '" primitive                                              \
    "', 'member_vnf_index': '1', 'kdu_name': 'k', 'primitive_params': " params "}}"
#define UPGRADE(params) ACTION("u", "COMPLETED", "upgrade", params)
#define UNDONE                                                                                     \
    "{'operationState': 'FAILED', 'errorMessage': 'has been rolled back due to atomic', "          \
    "'operationParams': {'primitive': 'upgrade', 'member_vnf_index': '1', 'kdu_name': 'k'}}"

static char *replay(const char *history)
{
    AUTO(NsFacts) facts = {.operations = tree(history)};
    AUTO(json_t) *function = tree("{'member-vnf-index-ref': '1'}");
    AUTO(json_t) *kdur = tree(KDUR);
    AUTO(Release) release = release_replay(&facts, function, kdur);
    AUTO(char) *values = json_print(release.values);
    AUTO(char) *plain = text_replace(values, "\"", "");
    return format("%s %s%s", plain, release.model, release.uncertain ? " ?" : "");
}

TEST(upgrades_are_replayed_as_helm_merges_them)
{
    assert_owned_equal(replay("[]"), "{a:1,m:{x:1}} r/c:1.0.0");
    assert_owned_equal(replay("[" UPGRADE("{'m': {'y': 2}}") "]"), "{a:1,m:{x:1,y:2}} r/c");
    assert_owned_equal(replay("[" UPGRADE("{'a': 2}") "," UPGRADE("{'m': null}") "]"), "{a:1} r/c");
    assert_owned_equal(
        replay("[" UPGRADE("{'kdu_reset_values': 'true', 'kdu_model': 'r/c:2'}") "]"), "{} r/c:2");
}

TEST(failures_and_rollbacks_count_too)
{
    assert_owned_equal(replay("[" ACTION("u", "FAILED", "upgrade", "{'a': 2}") "]"),
                       "{a:1,m:{x:1}} r/c:1.0.0 ?");
    assert_owned_equal(replay("[" UNDONE "]"), "{a:1,m:{x:1}} r/c:1.0.0");
    /* Helm goes back one revision, which is then the one that failed. */
    assert_owned_equal(replay("[" UNDONE "," ACTION("r", "COMPLETED", "rollback", "{}") "]"),
                       "{a:1,m:{x:1}} r/c:1.0.0 ?");
    assert_owned_equal(
        replay("[" UPGRADE("{'a': 2}") "," ACTION("r", "COMPLETED", "rollback", "{}") "]"),
        "{a:1,m:{x:1}} r/c:1.0.0");
}

static char *next(const char *kdu, const char *history, NsIntent intent)
{
    Error error;
    AUTO(char) *text = format("{'nsName': 'n', 'nsdName': 'd', 'vimAccountName': 'v', 'kdus': "
                              "[{'memberIndex': '1', 'name': 'k', %s}]}",
                              kdu);
    AUTO(json_t) *spec = tree(text);
    AUTO(NsDesired) desired = {0};
    assert_int_equal(ns_desired_make(&desired, spec, NULL, NULL, &error), 0);

    AUTO(NsFacts) facts = {
        .instance = tree("{'_id': 'i', 'description': '[lastop us]', 'nsd-ref': 'd', "
                         "'datacenter': 'V', 'nsState': 'READY'}"),
        .operations = tree(history),
        .functions = tree("[{'member-vnf-index-ref': '1', 'kdur': [" KDUR "]}]"),
        .vims = tree("{'v': 'V'}"),
    };
    intent.desired = &desired;
    AUTO(NsStep) step = ns_step_next(&intent, &facts);
    AUTO(char) *params = json_print(json_at(step.request, "primitive_params"));
    return step.request ? text_replace(params, "\"", "") : xstrdup(step.reason);
}

TEST(only_a_difference_causes_an_upgrade)
{
    NsIntent us = {.owner = {"us"}};
    assert_owned_equal(next("'params': {'a': 1.0, 'm': {'x': 1}}", "[]", us), "Running");
    assert_owned_equal(next("'params': {'a': '1'}", "[]", us),
                       "{a:1,kdu_model:r/c:1.0.0,kdu_reset_values:true}");
    assert_owned_equal(next("'chartVersion': '2'", "[]", us),
                       "{kdu_model:r/c:2,kdu_reset_values:true}");
    assert_owned_equal(
        next("'params': {'kdu_model': 'r/c:3', 'kdu_reuse_values': 'true'}", "[]", us),
        "{kdu_model:r/c:3,kdu_reset_values:true}");
}

TEST(a_failed_upgrade_is_repeated_only_after_a_retry_marker)
{
    const char *failed = "[" ACTION("u", "FAILED", "upgrade",
                                    "{'kdu_model': 'r/c:1.0.0', 'kdu_reset_values': 'true'}") "]";
    assert_owned_equal(next("'params': {}", failed, (NsIntent){.owner = {"us"}}), "UpgradeFailed");
    assert_owned_equal(
        next("'params': {}", failed, (NsIntent){.owner = {"us"}, .retry_marker = "u"}),
        "{kdu_model:r/c:1.0.0,kdu_reset_values:true}");
}

TEST(an_operation_that_never_ended_stops_counting)
{
    const char *stuck = "[" ACTION("s", "PROCESSING", "status", "{}") "]";
    assert_owned_equal(next("'params': {}", stuck, (NsIntent){.owner = {"us"}}), "Running");
    assert_owned_equal(next("'params': {}", stuck, (NsIntent){.owner = {"us"}, .wall = 7 * HOURS}),
                       "{kdu_model:r/c:1.0.0,kdu_reset_values:true}");
}

TEST(an_adopted_instance_loses_only_values_that_were_given_once)
{
    AUTO(json_t) *former = tree("['us']");
    AUTO(json_t) *kept = tree("['1/k: m.x']");
    assert_owned_equal(next("'params': {}", "[]", (NsIntent){.owner = {"new"}}), "OwnedElsewhere");
    assert_owned_equal(next("'params': {}", "[]", (NsIntent){NULL, {"new", former}}), "Running");
    assert_owned_equal(next("'params': {}", "[]", (NsIntent){NULL, {"new"}, "i", kept}),
                       "{kdu_model:r/c:1.0.0,kdu_reset_values:true,kdu_reuse_values:false; lastop "
                       "carries over {\\kept\\:[\\m.x\\],\\scaled\\:{}},m:{x:1}}");
}

static char *version_by(const char *manifest)
{
    AUTO(json_t) *instance =
        tree("{'_admin': {'deployed': {'K8s': [{'member-vnf-index': '1', 'kdu-name': 'k'}]}}}");
    json_put(json_array_get(json_at(instance, "_admin.deployed.K8s"), 0), "detailed-status",
             json_sprintf("{'manifest': [%s], 'version': 2}", manifest));
    AUTO(json_t) *status = helm_status_of(instance, "1", "k");
    return helm_status_chart_version(status, "web") ?: xstrdup("unknown");
}

#define LABELLED(chart) "{'metadata': {'labels': {'helm.sh/chart': '" chart "'}}}"

TEST(the_chart_version_is_read_from_labels_that_agree)
{
    assert_owned_equal(version_by(LABELLED("web-ui-3.0.0") ", None, " LABELLED("web-1.2.3_b4")),
                       "1.2.3+b4");
    assert_owned_equal(
        version_by("{'data': {'a': 'it\\'s \"]}', 8080: \"it's\", 'n': -1.5, "
                   "'d': datetime.date(2020, 1, 31)}}, " LABELLED("web-v1.0.0-rc.1")),
        "v1.0.0-rc.1");
    assert_owned_equal(version_by(LABELLED("web-1.0.0") ", " LABELLED("web-2.0.0")), "unknown");
    assert_owned_equal(version_by(LABELLED("web-2-1.0.0") ", " LABELLED("web")), "unknown");
    assert_owned_equal(version_by(LABELLED("web-1.0.0") ", {'cut"), "unknown");
}

TEST(a_path_may_escape_its_dots)
{
    AUTO(json_t) *values = tree("{'a': 1}");
    values_put(values, "a.b\\.c.d", json_true());
    assert_json(values, "{'a': {'b.c': {'d': true}}}");
}

static bool says_the_same(const char *record, const char *descriptor)
{
    AUTO(json_t) *a = tree(record);
    AUTO(json_t) *b = tree(descriptor);
    return compare_record(a, b);
}

TEST(a_record_may_differ_in_form_but_not_in_content)
{
    assert_true(says_the_same("{'_id': 'x', 'v': '1.0', 'l': [{'on': true, 'n': 2}]}",
                              "{'v': 1.0, 'l': [{'on': 'true', 'n': '2', 'none': []}]}"));
    assert_false(says_the_same("{'chart': 'a:1'}", "{'chart': 'b:1'}"));
    assert_false(says_the_same("{'l': [1, 2]}", "{'l': [1]}"));
    assert_false(says_the_same("{'a': 1, 'b': 1}", "{'a': 1}"));
    assert_false(says_the_same("{'l': [{'a': 1, 'b': 1}]}", "{'l': [{'a': 1}]}"));
}

RUN_TESTS(CASE(upgrades_are_replayed_as_helm_merges_them), CASE(failures_and_rollbacks_count_too),
          CASE(only_a_difference_causes_an_upgrade),
          CASE(a_failed_upgrade_is_repeated_only_after_a_retry_marker),
          CASE(an_operation_that_never_ended_stops_counting),
          CASE(an_adopted_instance_loses_only_values_that_were_given_once),
          CASE(the_chart_version_is_read_from_labels_that_agree), CASE(a_path_may_escape_its_dots),
          CASE(a_record_may_differ_in_form_but_not_in_content))
