#include "test/unit/unit.h"
#include "watch/source/git_url.h"

TEST(the_forms_that_servers_show_are_read)
{
    static const char *const cases[][3] = {
        {"https://git.example/team/edge.git", "https://git.example:443", "team/edge.git"},
        {"https://Git.Example:8443/a%20b/é", "https://git.example:8443", "a%20b/é"},
        {"http://[::1]:3000/edge/", "http://[::1]:3000", "edge/"},
        {"https://git.example/team@x/edge", "https://git.example:443", "team@x/edge"},
        {"ssh://git@git.example:2222/~me/edge", "ssh://git.example:2222", "~me/edge"},
        {"ssh://git.example/edge", "ssh://git.example:22", "edge"},
        {"git@git.example:team/edge.git", "ssh://git.example:22", "team/edge.git"},
        {"git@git.example:/srv/edge", "ssh://git.example:22", "/srv/edge"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO(GitUrl) url = {0};
        Error error;
        assert_int_equal(git_url_parse(cases[i][0], &url, &error), 0);
        assert_string_equal(url.origin, cases[i][1]);
        assert_string_equal(url.path, cases[i][2]);
        assert_int_equal(url.ssh, starts_with(url.origin, "ssh"));
    }
}

TEST(nothing_local_or_ambiguous_passes)
{
    static const char *const cases[] = {
        "",
        "/srv/edge",
        "../edge",
        "file:///srv/edge",
        "git://git.example/edge",
        "ext::sh -c id",
        "fd::3",
        "git@host::address",
        "--upload-pack=id",
        "ssh://-oProxyCommand=id/edge",
        "ssh://%2doProxyCommand=id/edge",
        "ssh://git.example/%40%5bother%5d/edge",
        "git@git.example:a@[other]:edge",
        "-o@git.example:edge",
        "git@git.example:-edge",
        "https://git.example/edge\nhost=other",
        "https://git.example/edge?x=",
        "https://git.example#.other/edge",
        "https://*.example/edge",
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO(GitUrl) url = {0};
        Error error;
        if (git_url_parse(cases[i], &url, &error) == 0)
            assert_string_equal(cases[i], "refused");
        assert_int_equal(error.code, ERROR_INVALID);
    }
}

TEST(credentials_are_refused_and_not_repeated)
{
    static const char *const cases[] = {"https://me:hunter2@git.example/edge",
                                        "https://hunter2@git.example/edge",
                                        "ssh://me:hunter2@git.example/edge"};
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO(GitUrl) url = {0};
        Error error;
        assert_int_equal(git_url_parse(cases[i], &url, &error), -1);
        assert_string_equal(error.message, "the URL holds credentials, which belong in a Secret");
    }
}

static char *resolved(const char *base_text, const char *text)
{
    AUTO(GitUrl) base = {0};
    AUTO(GitUrl) url = {0};
    Error error;
    assert_int_equal(git_url_parse(base_text, &base, &error), 0);
    return xstrdup(git_url_resolve(&base, text, &url, &error) < 0 ? "refused" : url.text);
}

TEST(a_relative_submodule_stays_on_its_server)
{
    assert_owned_equal(resolved("https://h/team/edge", "../lib.git"), "https://h/team/lib.git");
    assert_owned_equal(resolved("https://h/team/edge/", "./lib"), "https://h/team/edge/lib");
    assert_owned_equal(resolved("git@h:team/edge", "../../other/lib"), "git@h:other/lib");
    assert_owned_equal(resolved("git@h:/edge", "../lib"), "git@h:/lib");
    assert_owned_equal(resolved("git@h:edge", "https://other/lib"), "https://other/lib");
    assert_owned_equal(resolved("https://h/edge", "../../other/lib"), "refused");
    assert_owned_equal(resolved("git@h:edge", "../-lib"), "refused");
}

RUN_TESTS(CASE(the_forms_that_servers_show_are_read), CASE(nothing_local_or_ambiguous_passes),
          CASE(credentials_are_refused_and_not_repeated),
          CASE(a_relative_submodule_stays_on_its_server))
