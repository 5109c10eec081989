#include "test/unit/unit.h"

#include "base/buf.h"
#include "base/yaml/yaml.h"

static Yaml *parsed(const char *text, YamlDialect dialect)
{
    Yaml *yaml = NULL;
    Error error = {0};
    if (yaml_parse(text, strlen(text), dialect, &yaml, &error) < 0)
        assert_string_equal(error.message, "");
    return yaml;
}

static Error refusal(const char *text)
{
    AUTO(Yaml) *yaml = NULL;
    Error error = {0};
    assert_int_equal(yaml_parse(text, strlen(text), YAML_KUBECTL, &yaml, &error), -1);
    return error;
}

TEST(only_plain_scalars_are_typed)
{
    const char *text = "[yes, 'yes', !!str 1, n, 0777, 0x1f, 1_000, 1.5, 1e3, ~, 1.2.3, 08, no no]";
    AUTO(Yaml) *go = parsed(text, YAML_KUBECTL);
    assert_json(go->documents,
                "[[true,'yes','1',false,511,31,1000,1.5,1000.0,null,'1.2.3','08','no no']]");
    AUTO(Yaml) *python = parsed(text, YAML_PYTHON);
    assert_json(python->documents,
                "[[true,'yes','1','n',511,31,1000,1.5,'1e3',null,'1.2.3','08','no no']]");
}

TEST(merges_keep_order_lines_and_spelling)
{
    AUTO(Yaml) *yaml = parsed("a: &a {x: 1.10, z: 1}\n"
                              "b: &b {x: 2, w: 2}\n"
                              "c:\n"
                              "  <<: [*a, *b]\n"
                              "  z: 3\n",
                              YAML_PYTHON);
    const json_t *c = json_at(json_array_get(yaml->documents, 0), "c");
    assert_json(c, "{'x':1.1,'w':2,'z':3}");
    assert_string_equal(yaml_text(yaml, c, "x"), "1.10");
    assert_int_equal(yaml_line(yaml, c, "w"), 2);
    assert_int_equal(yaml_line(yaml, c, "z"), 5);
    assert_json(yaml->repeated, "[]");
}

TEST(files_as_people_save_them_read_alike)
{
    AUTO(Yaml) *windows = parsed("\xef\xbb\xbf---\r\nk: |\r\n  v\r\n---\r\n", YAML_KUBECTL);
    assert_json(windows->documents, "[{'k':'v\\n'}]");

    const char utf16[] = "\xff\xfek\0:\0 \0v\0\n\0";
    AUTO(Yaml) *wide = NULL;
    Error error;
    assert_int_equal(yaml_parse(utf16, sizeof utf16 - 1, YAML_KUBECTL, &wide, &error), 0);
    assert_json(wide->documents, "[{'k':'v'}]");
}

TEST(a_repeated_key_is_reported)
{
    AUTO(Yaml) *yaml = parsed("k: 1\nk: 2\n", YAML_KUBECTL);
    assert_json(yaml->documents, "[{'k':2}]");
    assert_json(yaml->repeated, "[{'key':'k','line':2}]");
}

TEST(mistakes_have_a_line)
{
    assert_int_equal(refusal("a: 1\nb:\n\t- c\n").line, 3);
    assert_int_equal(refusal("a: 1\nb: caf\xe9 x\n").line, 2);
    assert_int_equal(refusal("a: 1\nb: {{ c }}\n").line, 2);
    assert_contains(refusal("a: &a [*a]\n").message, "alias");
}

TEST(a_password_is_not_taken_for_a_tag)
{
    assert_contains(refusal("password: !sesame-open\n").message, "must be quoted");
    assert_contains(refusal("password: !open sesame\n").message, "must be quoted");
    assert_contains(refusal("password: !!sesame\n").message, "must be quoted");
    AUTO(Yaml) *meant = parsed("- '!a'\n- !unsafe 'b'\n- ! 1\n- !!str\n", YAML_KUBECTL);
    assert_json(meant->documents, "[['!a','b','1','']]");
}

TEST(depth_and_alias_expansion_are_limited)
{
    AUTO(Buf) deep = buf_make(BUF_UNLIMITED);
    for (int i = 0; i < 40000; i++)
        buf_add_char(&deep, '[');
    assert_contains(refusal(buf_text(&deep)).message, "deeper than 64");

    AUTO(Buf) wide = buf_make(BUF_UNLIMITED);
    AUTO(Buf) tall = buf_make(BUF_UNLIMITED);
    buf_add_text(&wide, "- &n0 x\n");
    buf_add_text(&tall, "- &n0 x\n");
    for (int i = 0; i < 100; i++) {
        buf_printf(&wide, "- &n%d [*n%d, *n%d]\n", i + 1, i, i);
        buf_printf(&tall, "- &n%d [*n%d]\n", i + 1, i);
    }
    assert_contains(refusal(buf_text(&wide)).message, "aliases");
    assert_contains(refusal(buf_text(&tall)).message, "deeper than 64");
}

RUN_TESTS(CASE(only_plain_scalars_are_typed), CASE(merges_keep_order_lines_and_spelling),
          CASE(files_as_people_save_them_read_alike), CASE(a_repeated_key_is_reported),
          CASE(mistakes_have_a_line), CASE(a_password_is_not_taken_for_a_tag),
          CASE(depth_and_alias_expansion_are_limited))
