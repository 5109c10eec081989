#include "reconcilers/osm/helm/encoding.h"

#include "base/base64.h"
#include "base/buf.h"
#include "base/text.h"
#include "reconcilers/osm/helm/scalar.h"

#define YAML_TAG "!!yaml"
#define YAML_MARK YAML_TAG " "
#define BINARY_MARK "!!binary "

typedef struct {
    const Yaml *yaml;
    bool are_secret;
    Error *error;
} Checker;

static int check_numbers(const Checker *c, const json_t *value, const char *path, int line)
{
    json_int_t number = json_integer_value(value);
    if (number > HELM_INTEGER_MAX || number < -HELM_INTEGER_MAX) {
        AUTO(char) *rounded = format(" and would get about %.15g", (double)number);
        return fail_at(c->error, line, "%s: Helm keeps 15 digits of a number%s; quote it", path,
                       c->are_secret ? "" : rounded);
    }

    JSON_EACH_MEMBER(key, member, value) {
        AUTO(char) *inner = format("%s%s%s", path, *path ? "." : "", key);
        if (check_numbers(c, member, inner, yaml_line(c->yaml, value, key)) < 0)
            return -1;
    }
    for (size_t i = 0; i < json_array_size(value); i++) {
        AUTO(char) *inner = format("%s[%zu]", path, i);
        if (check_numbers(c, json_array_get(value, i), inner, yaml_item_line(c->yaml, value, i)) <
            0)
            return -1;
    }
    return 0;
}

int helm_values_check(const json_t *values, const Yaml *yaml, bool are_secret, Error *error)
{
    JSON_EACH_MEMBER(key, value, values) {
        int line = yaml_line(yaml, values, key);
        AUTO(json_t) *misread = helm_scalar_misread(key);
        AUTO(char) *shown = misread ? json_print(misread) : NULL;
        if (misread)
            return fail_at(
                error, line,
                "Helm would get the key %s as %s, since OSM cannot quote a top-level key", key,
                shown);
        if (starts_with(json_text(value), YAML_MARK))
            return fail_at(error, line,
                           "%s starts with " YAML_TAG ", which OSM would parse; write the value "
                           "itself, not as a string",
                           key);
    }
    return check_numbers(&(Checker){yaml, are_secret, error}, values, "", 0);
}

/* OSM also tries to parse a value that has the tag anywhere within it. */
static bool text_needs_encoding(const char *text)
{
    AUTO(json_t) *misread = helm_scalar_misread(text);
    return misread || strstr(text, YAML_TAG);
}

bool helm_value_needs_encoding(const json_t *value)
{
    JSON_EACH_MEMBER(key, member, value)
        if (text_needs_encoding(key) || helm_value_needs_encoding(member))
            return true;
    JSON_EACH(item, value)
        if (helm_value_needs_encoding(item))
            return true;
    return text_needs_encoding(json_text(value));
}

/* YAML escapes other characters differently from JSON. With no "!!" in any string, a reader finds
 * the tags by their text. */
static void write_text(Buf *out, const char *text)
{
    bool is_binary = text_needs_encoding(text) || strstr(text, "!!");
    for (const char *at = text; *at; at++)
        is_binary |= *at < ' ' || *at > '~';

    AUTO(char) *encoded = is_binary ? base64_encode(text, strlen(text)) : NULL;
    AUTO(json_t) *string = json_string(encoded ?: text);
    AUTO(char) *quoted = json_print(string);
    buf_printf(out, "%s%s", is_binary ? BINARY_MARK : "", quoted);
}

static void write_yaml(Buf *out, const json_t *value)
{
    if (json_is_object(value)) {
        const char *separator = "";
        buf_add_char(out, '{');
        JSON_EACH_MEMBER(key, member, value) {
            buf_printf(out, "%s? ", separator);
            write_text(out, key);
            buf_add_text(out, " : ");
            write_yaml(out, member);
            separator = ", ";
        }
        buf_add_char(out, '}');
    } else if (json_is_array(value)) {
        buf_add_char(out, '[');
        for (size_t i = 0; i < json_array_size(value); i++) {
            buf_add_text(out, i > 0 ? ", " : "");
            write_yaml(out, json_array_get(value, i));
        }
        buf_add_char(out, ']');
    } else if (json_is_string(value)) {
        write_text(out, json_text(value));
    } else if (json_is_real(value)) {
        buf_printf(out, "%.16e", json_real_value(value)); /* PyYAML wants a point and a sign */
    } else {
        AUTO(char) *text = json_print(value);
        buf_add_text(out, text);
    }
}

/* At an install OSM parses twice, and passes the first result to other parts of itself. So that is
 * a string again. */
static json_t *encode_value(const json_t *value, HelmStage stage)
{
    AUTO(Buf) text = buf_make(BUF_UNLIMITED);
    buf_add_text(&text, YAML_MARK);
    write_yaml(&text, value);
    AUTO(json_t) *encoded = json_string(buf_text(&text));
    if (stage == HELM_UPGRADE)
        return TAKE(encoded);
    AUTO(char) *quoted = json_print(encoded);
    return json_sprintf(YAML_MARK "%s", quoted);
}

json_t *helm_values_encode(const json_t *values, HelmStage stage)
{
    json_t *encoded = json_object();
    JSON_EACH_MEMBER(key, value, values)
        json_object_set_new(encoded, key,
                            helm_value_needs_encoding(value) ? encode_value(value, stage)
                                                             : json_deep_copy(value));
    return encoded;
}

static char *read_text(const char *text)
{
    char *decoded =
        starts_with(text, BINARY_MARK) ? base64_decode(text + strlen(BINARY_MARK), NULL) : NULL;
    return decoded ?: xstrdup(text);
}

static json_t *read_binaries(const json_t *parsed)
{
    if (json_is_string(parsed)) {
        AUTO(char) *text = read_text(json_text(parsed));
        return json_string(text) ?: json_deep_copy(parsed);
    }
    if (!json_is_array(parsed) && !json_is_object(parsed))
        return json_deep_copy(parsed);

    json_t *copy = json_is_array(parsed) ? json_array() : json_object();
    JSON_EACH(item, parsed)
        json_array_append_new(copy, read_binaries(item));
    JSON_EACH_MEMBER(key, member, parsed) {
        AUTO(char) *name = read_text(key);
        json_object_set_new(copy, name, read_binaries(member));
    }
    return copy;
}

/* One of OSM's two passes. The parser keeps no tags, so each is moved into its string. */
static json_t *parse_marked(const json_t *value)
{
    if (!starts_with(json_text(value), YAML_MARK))
        return json_incref((json_t *)value);

    Error ignored;
    AUTO(Yaml) *yaml = NULL;
    AUTO(char) *text =
        text_replace(json_text(value) + strlen(YAML_MARK), BINARY_MARK "\"", "\"" BINARY_MARK);
    bool parsed = yaml_parse(text, strlen(text), YAML_PYTHON, &yaml, &ignored) == 0;
    return json_incref((parsed ? json_array_get(yaml->documents, 0) : NULL) ?: (json_t *)value);
}

static bool is_encoded(const json_t *stored)
{
    const char *text = json_text(stored);
    return starts_with(text, YAML_MARK) &&
           (strstr(text, BINARY_MARK "\"") || strstr(text, BINARY_MARK "\\\""));
}

static json_t *decode_value(const json_t *stored)
{
    AUTO(json_t) *once = parse_marked(stored);
    AUTO(json_t) *twice = parse_marked(once);
    return is_encoded(stored) ? read_binaries(twice) : json_deep_copy(twice);
}

json_t *helm_values_decode(const json_t *stored)
{
    AUTO(json_t) *parsed = json_read(json_text(stored), json_string_length(stored), 0);
    json_t *values = json_object();
    JSON_EACH_MEMBER(key, value, parsed ?: stored)
        json_object_set_new(values, key, decode_value(value));
    return values;
}

json_t *helm_values_misread(const json_t *stored)
{
    AUTO(json_t) *parsed = json_read(json_text(stored), json_string_length(stored), 0);
    json_t *keys = json_array();
    JSON_EACH_MEMBER(key, value, parsed ?: stored) {
        AUTO(json_t) *meant = is_encoded(value) ? NULL : decode_value(value);
        if (helm_value_needs_encoding(meant))
            json_array_append_new(keys, json_string(key));
    }
    return keys;
}
