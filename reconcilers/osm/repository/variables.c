#include "reconcilers/osm/repository/variables.h"

#include <strings.h>

#include "base/buf.h"
#include "base/text.h"
#include "base/yaml/yaml.h"
#include "reconcilers/osm/helm/scalar.h"

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
#define DIGITS "0123456789"
/* All that can be part of a number. */
#define WORD ALPHANUMERIC "._+-"
/* A double keeps this many. */
#define EXACT_DIGITS 15
/* The placeholder's number follows, and then an underscore. */
#define PLACEHOLDER "lastop_variable_"
#define USES_MAX 10000
/* Of one value with its variables filled in, and of all of them in what one call fills. */
#define FILLED_MAX MIB

void expansion_done(Expansion *expansion)
{
    free(expansion->text);
    json_decref(expansion->placeholders);
}

static bool is_plain(const char *value)
{
    return strspn(value + (*value == '-'), ALPHANUMERIC) &&
           !value[strspn(value, ALPHANUMERIC "._/-")];
}

typedef enum {
    WRITE_PLAIN,     /* a plain value goes into the text */
    WRITE_TEXT,      /* every value gets a placeholder */
    WRITE_AMBIGUOUS, /* the same, for a word such as "no" that YAML takes for a boolean */
} Writing;

typedef struct {
    json_t *placeholders;
    const json_t *variables;
    Buf *out;
    int line;
} Expander;

/* Writes what the reference at `text` stands for, and returns its length, or 0 if it is none. */
static size_t expand_reference(Expander *e, const char *text, Writing writing)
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
    const char *value = json_string_value(json_object_get(e->variables, name)) ?: fallback;
    if (value && is_plain(value) && writing == WRITE_PLAIN) {
        buf_add_text(e->out, value);
    } else {
        json_t *use = json_pack("{ss si ss* sb}", "name", name, "line", e->line, "value", value,
                                "ambiguous", writing == WRITE_AMBIGUOUS);
        if (!use)
            return 0; /* the default is not UTF-8, which the parser will say */
        buf_printf(e->out, PLACEHOLDER "%zu_", json_array_size(e->placeholders));
        json_array_append_new(e->placeholders, use);
    }
    return end + 1 - text;
}

static bool is_past_limits(const Expander *e)
{
    return e->out->overflowed || json_array_size(e->placeholders) > USES_MAX;
}

/* Writes a run of references and of what may be part of a number, and returns its length. */
static size_t write_word(Expander *e, const char *text, Writing writing)
{
    const char *at = text;
    for (size_t taken = 1; taken > 0 && !is_past_limits(e); at += taken) {
        taken = strspn(at, WORD);
        buf_add(e->out, at, taken);
        taken = taken ?: expand_reference(e, at, writing);
    }
    return at - text;
}

static bool prints_back(const json_t *number, const char *word)
{
    if (json_is_integer(number)) {
        AUTO(char) *printed = json_print(number);
        return streq(printed, word) && llabs(json_integer_value(number)) <= HELM_INTEGER_MAX;
    }
    const char *digits = word + (*word == '-'), *point = digits + strspn(digits, DIGITS);
    bool is_decimal = point > digits && *point == '.' && !point[1 + strspn(point + 1, DIGITS)];
    return is_decimal && (*digits != '0' || point == digits + 1) && !ends_with(word, "0") &&
           !ends_with(word, ".") && strlen(digits) - 1 <= EXACT_DIGITS;
}

static Writing writing_for(const char *word, bool is_quoted)
{
    AUTO(json_t) *meaning = yaml_resolve(word, YAML_KUBECTL);
    if (json_is_number(meaning))
        return prints_back(meaning, word) ? WRITE_PLAIN : WRITE_TEXT;
    if (json_is_null(meaning))
        return streq(word, "null") ? WRITE_PLAIN : WRITE_TEXT;
    bool is_clear = !json_is_boolean(meaning) || !strcasecmp(word, "true") ||
                    !strcasecmp(word, "false") || is_quoted;
    return is_clear ? WRITE_PLAIN : WRITE_AMBIGUOUS;
}

/* The whole word decides, since 1 and 10 are harmless, and ${MAJOR}.${MINOR} is not. */
static size_t expand_word(Expander *e, const char *text)
{
    size_t start = e->out->size, length = write_word(e, text, WRITE_PLAIN);
    if (!memchr(text, '$', length) || is_past_limits(e))
        return length;

    bool is_quoted = start > 0 && strchr("\"'", buf_text(e->out)[start - 1]);
    Writing writing = writing_for(buf_text(e->out) + start, is_quoted);
    if (writing == WRITE_PLAIN)
        return length;
    buf_truncate(e->out, start);
    return write_word(e, text, writing);
}

int variables_expand(Expansion *expansion, const char *text, const json_t *variables, Error *error)
{
    expansion->placeholders = json_array();
    AUTO(Buf) out = buf_make(YAML_SIZE_MAX);
    Expander e = {expansion->placeholders, variables, &out, .line = 1};
    while (*text) {
        size_t taken = expand_word(&e, text);
        if (is_past_limits(&e))
            return fail_at(error, e.line, "variables are used more than %d times, or past %zu MiB",
                           USES_MAX, YAML_SIZE_MAX / MIB);
        if (taken == 0) {
            e.line += *text == '\n';
            buf_add_char(&out, *text);
            taken = starts_with(text, "$${") ? 2 : 1;
        }
        text += taken;
    }
    expansion->text = buf_steal(&out);
    return 0;
}

typedef struct {
    const json_t *placeholders;
    const json_t *unset, *ambiguous;
    const json_t *latest; /* the placeholder that was filled last */
    size_t filled;
} Filler;

static char *fill_text(Filler *f, const char *text)
{
    AUTO(Buf) out = buf_make(BUF_UNLIMITED);
    for (const char *at; f->filled <= FILLED_MAX && (at = strstr(text, PLACEHOLDER));) {
        char *end = NULL;
        const json_t *use =
            json_array_get(f->placeholders, strtoul(at + strlen(PLACEHOLDER), &end, 10));
        bool is_ours = use && *end == '_';
        buf_add(&out, text, (is_ours ? at : end) - text);
        text = end + is_ours;
        if (!is_ours)
            continue;
        buf_add_text(&out, json_text_at(use, "value"));
        f->filled += json_string_length(json_at(use, "value"));
        f->latest = use;
        if (!json_at(use, "value") && !f->unset)
            f->unset = use;
    }
    buf_add_text(&out, text);
    return buf_steal(&out);
}

static json_t *fill(Filler *f, const json_t *parsed)
{
    if (json_is_string(parsed)) {
        f->latest = NULL;
        AUTO(char) *text = fill_text(f, json_text(parsed));
        if (json_bool_at(f->latest, "ambiguous") && streq(text, json_text_at(f->latest, "value")))
            f->ambiguous = f->ambiguous ?: f->latest;
        return json_string(text);
    }
    if (!json_is_array(parsed) && !json_is_object(parsed))
        return json_deep_copy(parsed);

    json_t *copy = json_is_array(parsed) ? json_array() : json_object();
    JSON_EACH(item, parsed)
        json_array_append_new(copy, fill(f, item));
    JSON_EACH_MEMBER(key, member, parsed) {
        AUTO(char) *name = fill_text(f, key);
        json_object_set_new(copy, name, fill(f, member));
    }
    return copy;
}

int variables_fill(const Expansion *expansion, const json_t *parsed, json_t **ret, Error *error)
{
    Filler f = {expansion->placeholders};
    AUTO(json_t) *filled = fill(&f, parsed);
    if (f.filled > FILLED_MAX)
        return fail(error, ERROR_INVALID, "variables add more than %zu MiB", FILLED_MAX / MIB);
    if (f.unset)
        return fail_at(error, (int)json_int_at(f.unset, "line"),
                       "the variable %s has no value; give it one, or write $${ for a literal ${",
                       json_text_at(f.unset, "name"));
    if (f.ambiguous)
        return fail_at(error, (int)json_int_at(f.ambiguous, "line"),
                       "the variable %s is %s, which YAML takes for a boolean; give it true or "
                       "false, or write \"${%s}\" for the text",
                       json_text_at(f.ambiguous, "name"), json_text_at(f.ambiguous, "value"),
                       json_text_at(f.ambiguous, "name"));
    *ret = TAKE(filled);
    return 0;
}
