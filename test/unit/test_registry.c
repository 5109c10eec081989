#include "test/unit/unit.h"

#include "reconcilers/services/catalog/registry/login.h"

#define DIGEST "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static char *parts_of(const char *text)
{
    Error error;
    AUTO(ImageName) name = {0};
    if (image_name_parse(text, &name, &error) < 0)
        return xstrdup("invalid");
    return format("%s %s %s %s", name.bare, name.registry, name.repository, name.reference);
}

TEST(image_names_read_as_a_runtime_reads_them)
{
    assert_owned_equal(parts_of("db"), "db docker.io library/db latest");
    assert_owned_equal(parts_of("team/db:V1"), "team/db docker.io team/db V1");
    assert_owned_equal(parts_of("index.docker.io/db"),
                       "index.docker.io/db docker.io library/db latest");
    assert_owned_equal(parts_of("localhost/db"), "localhost/db localhost db latest");
    assert_owned_equal(parts_of("[::1]:5000/a/b:2"), "[::1]:5000/a/b [::1]:5000 a/b 2");
    assert_owned_equal(parts_of("r.example/db:1@" DIGEST), "r.example/db r.example db " DIGEST);
}

TEST(no_image_name_can_change_the_url)
{
    static const char *const names[] = {
        "",        "r.example/",     "r.example/../db", "r.example/db?x", "r.example/db:..",
        "db:",     "u@r.example/db", "db@sha256:1",     "r.example/DB",   "https://r.example/db",
        "r.e#/db", "r.example/a//b",
    };
    for (size_t i = 0; i < COUNT(names); i++)
        assert_owned_equal(parts_of(names[i]), "invalid");
}

static char *login(const char *image)
{
    AUTO(char) *config =
        quoted("{'auths':{'https://index.docker.io/v1/':{'auth':'hub'},'*.example':{'auth':'any'},"
               "'r.example/team':{'auth':'team'},'[::1]:5000':{'username':'u','password':'p'}}}");
    Error error;
    AUTO(ImageName) name = {0};
    char *header = NULL;
    assert_int_equal(image_name_parse(image, &name, &error), 0);
    assert_int_equal(login_for_image(config, &name, &header, &error), 0);
    return header ?: xstrdup("none");
}

TEST(a_login_goes_only_to_its_own_registry)
{
    assert_owned_equal(login("db"), "Basic hub");
    assert_owned_equal(login("r.example/team/db"), "Basic team");
    assert_owned_equal(login("r.example/teammate/db"), "Basic any");
    assert_owned_equal(login("[::1]:5000/db"), "Basic dTpw");
    assert_owned_equal(login("a.r.example/db"), "none");
    assert_owned_equal(login("r.example:444/team/db"), "none");
    assert_owned_equal(login("r.example.test/team/db"), "none");
}

TEST(challenges_are_read_with_their_quoting)
{
    const char *header = "Bearer scope=\"a:pull,realm=x\", Realm=\"https://t/\\\"\",service=s";
    assert_owned_equal(login_challenge_parameter(header, "realm"), "https://t/\"");
    assert_owned_equal(login_challenge_parameter(header, "service"), "s");
    assert_owned_equal(login_challenge_parameter(header, "error"), "");
    assert_owned_equal(login_challenge_parameter("Bearer realm=\"cut\\", "realm"), "cut\\");
}

RUN_TESTS(CASE(image_names_read_as_a_runtime_reads_them), CASE(no_image_name_can_change_the_url),
          CASE(a_login_goes_only_to_its_own_registry), CASE(challenges_are_read_with_their_quoting))
