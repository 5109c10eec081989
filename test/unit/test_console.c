#include "server/console/guard.h"
#include "server/console/query.h"
#include "test/unit/unit.h"

static const char *const HOSTS[] = {"console.example"};
static const ConsoleAccess LOCAL = {.run_token = "the-token"};
static const ConsoleAccess IN_CLUSTER = {.hosts = HOSTS, .host_count = 1};

TEST(a_local_console_answers_only_to_loopback_names)
{
    const char *good[] = {"localhost", "LocalHost:8080", "127.0.0.1:1", "[::1]:9"};
    const char *bad[] = {"",     "10.0.0.1",    "localhost.example", "127.0.0.1.example:80",
                         "[::1", "[::1].other", "localhost:",        "localhost:80@other.example"};
    for (size_t i = 0; i < COUNT(good); i++)
        assert_true(console_accepts_host(&LOCAL, good[i]));
    for (size_t i = 0; i < COUNT(bad); i++)
        assert_false(console_accepts_host(&LOCAL, bad[i]));
}

TEST(a_cluster_console_also_answers_to_addresses_and_given_names)
{
    const char *good[] = {"localhost:8082", "10.0.0.1:80", "[fd00::1]", "Console.Example:443"};
    const char *bad[] = {"", "other.example", "console.example.other", "x.console.example"};
    for (size_t i = 0; i < COUNT(good); i++)
        assert_true(console_accepts_host(&IN_CLUSTER, good[i]));
    for (size_t i = 0; i < COUNT(bad); i++)
        assert_false(console_accepts_host(&IN_CLUSTER, bad[i]));
}

TEST(an_origin_must_have_the_same_host_and_port)
{
    assert_true(console_is_own_origin("http://localhost:80", "localhost:80"));
    assert_true(console_is_own_origin("https://console.example", "console.example"));
    assert_false(console_is_own_origin("http://localhost:81", "localhost:80"));
    assert_false(console_is_own_origin("ftp://localhost", "localhost"));
    assert_false(console_is_own_origin("null", "localhost"));
    assert_false(console_is_own_origin("http://", ""));
}

TEST(a_token_is_the_whole_run_token_or_fit_for_a_header)
{
    assert_true(console_accepts_token(&LOCAL, "the-token"));
    assert_false(console_accepts_token(&LOCAL, "the-toke"));
    assert_false(console_accepts_token(&LOCAL, "the-token-"));
    assert_false(console_accepts_token(&LOCAL, ""));

    assert_true(console_accepts_token(&IN_CLUSTER, "a.b-c_d="));
    assert_false(console_accepts_token(&IN_CLUSTER, ""));
    assert_false(console_accepts_token(&IN_CLUSTER, " "));
    assert_false(console_accepts_token(&IN_CLUSTER, "a\r\nImpersonate-User:b"));
}

/* "METHOD path", or the refusal. */
static char *request_for(const char *text)
{
    AUTO(json_t) *message = tree(text);
    AUTO(Query) query = {0};
    Error error;
    if (query_parse(message, &query, &error) < 0)
        return xstrdup(error.message);
    AUTO(char) *path = ref_path(query.call.ref);
    return format("%s %s%s", query.call.method, path, query.call.suffix);
}

TEST(queries_become_api_requests)
{
    assert_owned_equal(request_for("{'verb': 'list', 'resource': 'deployments', 'from': 'a&b'}"),
                       "GET /apis/apps/v1/deployments?limit=500&continue=a%26b");
    assert_owned_equal(
        request_for("{'verb': 'watch', 'resource': 'saltclusters', 'namespace': 'a', 'name': 'b',"
                    " 'from': '7'}"),
        "GET /apis/lastop.dev/v1alpha1/namespaces/a/saltclusters?watch=1&allowWatchBookmarks=true"
        "&timeoutSeconds=60&resourceVersion=7&fieldSelector=metadata.name%3Db");
    assert_owned_equal(request_for("{'verb': 'create', 'resource': 'servicebindings',"
                                   " 'namespace': 'a', 'dryRun': true}"),
                       "POST /apis/lastop.dev/v1alpha1/namespaces/a/servicebindings?dryRun=All");
}

TEST(what_no_page_needs_is_refused)
{
    assert_owned_equal(request_for("{'verb': 'list', 'resource': 'secrets'}"),
                       "the console does not \"list\" \"secrets\"");
    assert_owned_equal(request_for("{'verb': 'create', 'resource': 'pods', 'namespace': 'a'}"),
                       "the console does not \"create\" \"pods\"");
    assert_owned_equal(request_for("{'verb': 'patch', 'resource': 'saltmasters'}"),
                       "the console does not \"patch\" \"saltmasters\"");
    assert_owned_equal(request_for("{'verb': 'list', 'resource': 'Deployment'}"),
                       "the console does not \"list\" \"Deployment\"");
    assert_owned_equal(request_for("{}"), "the console does not \"\" \"\"");
}

TEST(a_secret_is_asked_for_without_its_values)
{
    AUTO(json_t) *message =
        tree("{'verb': 'patch', 'resource': 'secrets', 'namespace': 'a', 'name': 'b'}");
    AUTO(Query) query = {0};
    Error error;
    assert_int_equal(query_parse(message, &query, &error), 0);
    assert_contains(query.call.accept, "as=PartialObjectMetadata");
}

TEST(a_write_names_one_object)
{
    assert_owned_equal(
        request_for("{'verb': 'delete', 'resource': 'serviceinstances', 'namespace': 'a'}"),
        "\"\" is not the name of a ServiceInstance");
    assert_owned_equal(
        request_for("{'verb': 'delete', 'resource': 'secrets', 'namespace': 'a', 'name': '..'}"),
        "\"..\" is not the name of a Secret");
    assert_owned_equal(request_for("{'verb': 'patch', 'resource': 'secrets', 'name': 'b'}"),
                       "\"\" is not the name of a namespace");
    assert_owned_equal(
        request_for("{'verb': 'list', 'resource': 'deployments', 'namespace': 'a/b'}"),
        "\"a/b\" is not the name of a namespace");
}

RUN_TESTS(CASE(a_local_console_answers_only_to_loopback_names),
          CASE(a_cluster_console_also_answers_to_addresses_and_given_names),
          CASE(an_origin_must_have_the_same_host_and_port),
          CASE(a_token_is_the_whole_run_token_or_fit_for_a_header),
          CASE(queries_become_api_requests), CASE(what_no_page_needs_is_refused),
          CASE(a_secret_is_asked_for_without_its_values), CASE(a_write_names_one_object))
