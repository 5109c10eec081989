#include "test/unit/unit.h"

#include <glob.h>

#include "base/buf.h"
#include "reconcilers/services/catalog/schema/schema.h"

#define SUITE "/usr/share/json-schema-test-suite/tests/draft4/"

/* The error's message, or "". */
static char *verdict_on(const json_t *schema, const json_t *value)
{
    Error error;
    bool valid = schema_check(schema, &error) == 0 && schema_validate(schema, value, &error) == 0;
    return xstrdup(valid ? "" : error.message);
}

static char *verdict(const char *schema, const char *value)
{
    AUTO(json_t) *rules = tree(schema);
    AUTO(json_t) *given = tree(value);
    return verdict_on(rules, given);
}

static char *repeated(const char *before, const char *part, int times, const char *after)
{
    AUTO(Buf) text = buf_make(BUF_UNLIMITED);
    buf_add_text(&text, before);
    for (int i = 0; i < times; i++)
        buf_printf(&text, part, i, i + 1, i + 1);
    buf_add_text(&text, after);
    return buf_steal(&text);
}

#define assert_verdict_has(schema, value, part)                                                    \
    do {                                                                                           \
        AUTO(char) *verdict_ = verdict(schema, value);                                             \
        assert_contains(verdict_, part);                                                           \
    } while (0)

/* The broker API forbids references to other documents, so those schemas must be refused. */
static size_t run_group(const char *file, const json_t *group)
{
    const json_t *schema = json_at(group, "schema");
    Error error;
    if (ends_with(file, "/refRemote.json") || starts_with(json_text_at(schema, "$ref"), "http")) {
        assert_int_equal(schema_check(schema, &error), -1);
        assert_contains(error.message, "leads nowhere");
        return 0;
    }

    JSON_EACH(test, json_at(group, "tests")) {
        AUTO(char) *fault = verdict_on(schema, json_at(test, "data"));
        if (!*fault != json_bool_at(test, "valid") || strstr(fault, "cannot be checked")) {
            print_error("%s: %s: %s\n", file, json_text_at(test, "description"), fault);
            assert_true(false);
        }
    }
    return json_array_size(json_at(group, "tests"));
}

TEST(agrees_with_the_draft_4_test_suite)
{
    glob_t files;
    assert_int_equal(glob(SUITE "*.json", 0, NULL, &files), 0);
    assert_int_equal(glob(SUITE "optional/zeroTerminatedFloats.json", GLOB_APPEND, NULL, &files),
                     0);

    size_t cases = 0;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        AUTO(json_t) *groups = json_load_file(files.gl_pathv[i], JSON_ALLOW_NUL, NULL);
        assert_non_null(groups);
        JSON_EACH(group, groups)
            cases += run_group(files.gl_pathv[i], group);
    }
    globfree(&files);
    print_message("%zu cases\n", cases);
    assert_true(cases >= 290);
}

TEST(errors_name_the_parameter_and_not_its_value)
{
    static const char *const cases[][3] = {
        {"{'type':'integer'}", "'hunter2'", "p must be of type integer, not string"},
        {"{'enum':['a',2,'']}", "'hunter2'", "p must be one of: a, 2, \"\""},
        {"{'pattern':'^a$'}", "'hunter2'", "p must match the pattern ^a$"},
        {"{'pattern':'^a$'}", "'a\\n'", "p must match the pattern ^a$"},
        {"{'maxLength':3}", "'hunter2'", "p must have at most 3 characters"},
        {"{'minimum':0.1}", "0", "p must be at least 0.1"},
        {"{'exclusiveMaximum':5}", "5", "p must be less than 5"},
        {"{'maximum':9007199254740992}", "9007199254740993", "p must be at most 9007199254740992"},
        {"{'items':{'required':['q']}}", "[{'q':1},{}]", "p[1].q is required"},
        {"{'additionalProperties':false}", "{'q':1}", "p.q is not declared; the plan has: none"},
        {"{'dependencies':{'a':['b']}}", "{'a':1}", "p.b is required with a"},
        {"false", "1", "p must not be given"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO(char) *schema = format("{'properties':{'p':%s}}", cases[i][0]);
        AUTO(char) *value = format("{'p':%s}", cases[i][1]);
        AUTO(char) *expected = format("parameter %s", cases[i][2]);
        assert_owned_equal(verdict(schema, value), expected);
    }
    assert_verdict_has("{'anyOf':[{'required':['a']},{'required':['b']}]}", "{}",
                       "parameter a is required; or parameter b is required");
}

TEST(numbers_compare_by_value)
{
    assert_owned_equal(verdict("{'enum':[1.0]}", "1"), "");
    assert_owned_equal(verdict("{'multipleOf':0.1}", "0.3"), "");
    assert_owned_equal(verdict("{'multipleOf':0.01}", "19.99"), "");
    assert_owned_equal(verdict("{'multipleOf':1e-300}", "1e300"), "");
    assert_verdict_has("{'multipleOf':0}", "1", "multipleOf must be more than 0");
}

TEST(costly_patterns_are_cut_short_and_never_pass)
{
    AUTO(char) *few = repeated("'", "a", 60, "!'");
    AUTO(char) *many = repeated("'", "a", 60000, "'");
    assert_verdict_has("{'pattern':'^(a+)+$'}", few, "cannot be checked");
    assert_verdict_has("{'not':{'pattern':'^(a+)+$'}}", few, "cannot be checked");
    assert_verdict_has("{'anyOf':[{'pattern':'^(a+)+$'},{}]}", few, "cannot be checked");
    assert_verdict_has("{'pattern':'a+[0-9]'}", many, "cannot be checked");
    assert_owned_equal(verdict("{'pattern':'^[a-z]+$'}", many), "");
    assert_verdict_has("{'properties':{'p':{'pattern':'('}}}", "1",
                       "p: the pattern ( is malformed");
}

TEST(references_that_never_end_are_refused)
{
    assert_verdict_has("{'$ref':'#'}", "1", "circle");
    assert_verdict_has("{'allOf':[{'not':{'$ref':'#'}}]}", "1", "circle");
    assert_verdict_has("{'dependencies':{'a':{'$ref':'#'}}}", "{'a':1}", "cannot be checked");

    AUTO(char) *doubling = repeated(
        "{'$ref':'#/d0',", "'d%d':{'allOf':[{'$ref':'#/d%d'},{'$ref':'#/d%d'}]},", 40, "'d40':{}}");
    assert_verdict_has(doubling, "1", "steps");
}

TEST(size_depth_and_work_are_bounded)
{
    AUTO(char) *large = repeated("{'description':'", "a", SCHEMA_SIZE_MAX, "'}");
    AUTO(char) *closing = repeated("{}", "}", SCHEMA_DEPTH_MAX, "");
    AUTO(char) *deep = repeated("", "{'not':", SCHEMA_DEPTH_MAX, closing);
    AUTO(char) *long_list = repeated("[", "%d,", 10000, "-1]");
    assert_verdict_has(large, "1", "larger than 64 KiB");
    assert_verdict_has(deep, "1", "nested more than 32 deep");
    assert_verdict_has("{'uniqueItems':true}", long_list, "cannot be checked");
}

TEST(defaults_fill_what_is_absent)
{
    AUTO(json_t) *schema = tree(
        "{'properties':{'a':{'default':1},'b':{'default':2},'bad':{'type':'string','default':3},"
        "'in':{'$ref':'#/definitions/in'},'out':{'properties':{'x':{'default':5}}}},"
        "'definitions':{'in':{'properties':{'c':{'default':4}}}}}");
    AUTO(json_t) *value = tree("{'b':false,'in':{}}");
    schema_fill_defaults(schema, value);
    assert_json(value, "{'a':1,'b':false,'in':{'c':4}}");
}

RUN_TESTS(CASE(agrees_with_the_draft_4_test_suite),
          CASE(errors_name_the_parameter_and_not_its_value), CASE(numbers_compare_by_value),
          CASE(costly_patterns_are_cut_short_and_never_pass),
          CASE(references_that_never_end_are_refused), CASE(size_depth_and_work_are_bounded),
          CASE(defaults_fill_what_is_absent))
