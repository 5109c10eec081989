#include "reconcilers/osm/variables.h"

#include "base/buf.h"
#include "base/text.h"
#include "base/yaml.h"
#include "reconcilers/osm/problems.h"

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
/* The stand-in's number follows, and then an underscore. */
#define STAND_IN "lastop_variable_"
#define USES_MAX 10000
/* Of one value with its variables filled in, and of all of them in what one call fills. */
#define FILLED_MAX MIB

void expansion_done(Expansion *expansion)
{
    free(expansion->text);
    json_decref(expansion->stand_ins);
}

static bool is_plain(const char *value)
{
    return strspn(value + (*value == '-'), ALPHANUMERIC) &&
           !value[strspn(value, ALPHANUMERIC "._/-")];
}

/* Writes what the reference at `text` stands for, and returns its length, or 0 if it is none. */
static size_t expand_one(Expansion *e, Buf *out, const char *text, int line, const json_t *given)
{
    size_t length = starts_with(text, "${") ? strspn(text + 2, ALPHANUMERIC "_") : 0;
    if (length == 0)
        return 0;
    const char *rest = text + 2 + length;
    bool has_default = starts_with(rest, ":=") || starts_with(rest, ":-");
    const char *end = has_default ? rest + strcspn(rest, "$}\n") : rest;
    if (*end != '}')
        return 0;

    AUTO(char) *name = xstrndup(text + 2, length);
    AUTO(char) *fallback = has_default ? xstrndup(rest + 2, end - rest - 2) : NULL;
    const char *value = json_string_value(json_object_get(given, name)) ?: fallback;
    if (value && is_plain(value)) {
        buf_add_text(out, value);
    } else {
        json_t *use = json_pack("{ss si ss*}", "name", name, "line", line, "value", value);
        if (!use)
            return 0; /* the default is not UTF-8, which the parser will say */
        buf_printf(out, STAND_IN "%zu_", json_array_size(e->stand_ins));
        json_array_append_new(e->stand_ins, use);
    }
    return end + 1 - text;
}

int variables_expand(Expansion *expansion, const char *text, const json_t *variables, Error *error)
{
    AUTO(Buf) out = buf_make(YAML_SIZE_MAX);
    expansion->stand_ins = json_array();
    for (int line = 1; *text;) {
        size_t taken = expand_one(expansion, &out, text, line, variables);
        if (out.overflowed || json_array_size(expansion->stand_ins) > USES_MAX)
            return fail_at(error, line, "variables are used more than %d times, or past %zu MiB",
                           USES_MAX, YAML_SIZE_MAX / MIB);
        if (taken == 0) {
            line += *text == '\n';
            buf_add_char(&out, *text);
            taken = starts_with(text, "$${") ? 2 : 1;
        }
        text += taken;
    }
    expansion->text = buf_steal(&out);
    return 0;
}

typedef struct {
    const json_t *stand_ins;
    const json_t *unset;
    size_t filled;
} Filler;

static char *fill_text(Filler *f, const char *text)
{
    AUTO(Buf) out = buf_make(BUF_UNLIMITED);
    for (const char *at; f->filled <= FILLED_MAX && (at = strstr(text, STAND_IN));) {
        char *end = NULL;
        const json_t *use = json_array_get(f->stand_ins, strtoul(at + strlen(STAND_IN), &end, 10));
        bool is_ours = use && *end == '_';
        buf_add(&out, text, (is_ours ? at : end) - text);
        text = end + is_ours;
        if (!is_ours)
            continue;
        buf_add_text(&out, json_text_at(use, "value"));
        f->filled += json_string_length(json_at(use, "value"));
        if (!json_at(use, "value") && !f->unset)
            f->unset = use;
    }
    buf_add_text(&out, text);
    return buf_steal(&out);
}

static json_t *fill(Filler *f, const json_t *parsed)
{
    if (json_is_string(parsed)) {
        AUTO(char) *text = fill_text(f, json_text(parsed));
        return json_string(text);
    }
    if (!json_is_array(parsed) && !json_is_object(parsed))
        return json_deep_copy(parsed);

    json_t *copy = json_is_array(parsed) ? json_array() : json_object(), *member;
    const char *key;
    JSON_EACH(item, parsed)
        json_array_append_new(copy, fill(f, item));
    json_object_foreach((json_t *)parsed, key, member) {
        AUTO(char) *name = fill_text(f, key);
        json_object_set_new(copy, name, fill(f, member));
    }
    return copy;
}

int variables_fill(const Expansion *expansion, const json_t *parsed, json_t **ret, Error *error)
{
    Filler f = {expansion->stand_ins};
    AUTO(json_t) *filled = fill(&f, parsed);
    if (f.filled > FILLED_MAX)
        return fail(error, ERROR_INVALID, "variables add more than %zu MiB", FILLED_MAX / MIB);
    if (f.unset)
        return fail_at(error, (int)json_int_at(f.unset, "line"),
                       "the variable %s has no value; give it one, or write $${ for a literal ${",
                       json_text_at(f.unset, "name"));
    *ret = TAKE(filled);
    return 0;
}
