#include "base/json.h"

#include "base/buf.h"
#include "base/text.h"

#define KEY_MAX 128
#define EXACT_OPENING "{\"" JSON_EXACT_KEY "\":\""
#define EXACT_CLOSING "\"}"

/* What jansson 2.14 allocates. A key costs as much as a string. */
#define OBJECT_WEIGHT 224
#define ARRAY_WEIGHT 128
#define STRING_WEIGHT 80
#define ITEM_WEIGHT 40

size_t json_weight(const char *text, size_t size)
{
    size_t weight = 0;
    bool in_string = false;
    for (size_t at = 0; at < size; at++) {
        char c = text[at];
        if (in_string) {
            weight++;
            at += c == '\\';
            in_string = c != '"';
        } else if (c == '"') {
            weight += STRING_WEIGHT;
            in_string = true;
        } else {
            weight += c == '{'   ? OBJECT_WEIGHT
                      : c == '[' ? ARRAY_WEIGHT
                      : c == ',' ? ITEM_WEIGHT
                                 : 0;
        }
    }
    return weight;
}

int json_check_weight(const char *text, size_t size, size_t max, Error *error)
{
    if (size <= max / OBJECT_WEIGHT || json_weight(text, size) <= max)
        return 0;
    return fail(error, ERROR_INVALID, "its JSON would take more than %zu MiB of memory", max / MIB);
}

json_t *json_read(const char *text, size_t size, size_t flags)
{
    Error ignored;
    if (json_check_weight(text, size, JSON_TREE_MAX, &ignored) < 0)
        return NULL;
    return json_loadb(text, size, flags, NULL);
}

static const char *parse_problem(const json_error_t *details)
{
    switch (json_error_code(details)) {
    case json_error_premature_end_of_input:
        return "it ends too early";
    case json_error_invalid_utf8:
        return "it is not UTF-8";
    case json_error_stack_overflow:
        return "it is nested too deeply";
    case json_error_null_character:
    case json_error_null_byte_in_key:
        return "it holds a NUL character";
    case json_error_numeric_overflow:
        return "a number is too large";
    default:
        return "its syntax is wrong";
    }
}

int json_parse(const char *text, size_t size, json_t **ret, Error *error)
{
    if (json_check_weight(text, size, JSON_TREE_MAX, error) < 0)
        return -1;

    json_error_t details;
    json_t *json = json_loadb(text ? text : "", size, JSON_DECODE_ANY | JSON_ALLOW_NUL, &details);
    if (!json)
        return fail_at(error, details.line, "cannot read JSON: %s at line %d, column %d",
                       parse_problem(&details), details.line, details.column);
    *ret = json;
    return 0;
}

char *json_print(const json_t *json)
{
    return json_dumps(json, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY) ?: xstrdup("null");
}

static size_t count_digits(const char *text)
{
    return strspn(text, "0123456789");
}

/* The length of the JSON number that `text` starts with, or 0. */
static size_t number_length(const char *text)
{
    const char *at = text + (*text == '-');
    if (count_digits(at) == 0)
        return 0;
    at += *at == '0' ? 1 : count_digits(at);
    if (*at == '.' && count_digits(at + 1) > 0)
        at += 1 + count_digits(at + 1);
    if (*at == 'e' || *at == 'E') {
        const char *exponent = at + 1 + (at[1] == '+' || at[1] == '-');
        at = count_digits(exponent) > 0 ? exponent + count_digits(exponent) : at;
    }
    return at - text;
}

static void add_number(Buf *out, const char *text, size_t length)
{
    AUTO(char) *number = xstrndup(text, length);
    int64_t integer = 0;
    bool fits = text_to_int(number, INT64_MIN, INT64_MAX, &integer) && !streq(number, "-0");
    buf_printf(out, fits ? "%s" : EXACT_OPENING "%s" EXACT_CLOSING, number);
}

json_t *json_read_exact(const char *text, size_t size, size_t flags)
{
    AUTO(char) *source = xstrndup(text, size);
    AUTO(Buf) wrapped = buf_make(JSON_TREE_MAX);
    bool in_string = false;

    for (const char *at = source; *at;) {
        size_t length = in_string ? 0 : number_length(at);
        if (length > 0) {
            add_number(&wrapped, at, length);
        } else {
            length = in_string && *at == '\\' && at[1] ? 2 : 1;
            in_string ^= *at == '"';
            buf_add(&wrapped, at, length);
        }
        at += length;
    }
    bool is_whole = strlen(source) == size && !wrapped.overflowed;
    return is_whole ? json_read(buf_text(&wrapped), wrapped.size, flags) : NULL;
}

bool json_is_exact_number(const json_t *json)
{
    return json_object_size(json) == 1 && json_is_string(json_object_get(json, JSON_EXACT_KEY));
}

/* `text` is compact JSON. No string can hold EXACT_OPENING, whose quotes would be escaped there. */
static char *unwrap_numbers(const char *text)
{
    AUTO(Buf) out = buf_make(BUF_UNLIMITED);
    for (const char *opening; (opening = strstr(text, EXACT_OPENING));) {
        const char *number = opening + strlen(EXACT_OPENING);
        size_t length = number_length(number);
        if (length > 0 && starts_with(number + length, EXACT_CLOSING)) {
            buf_add(&out, text, opening - text);
            buf_add(&out, number, length);
            text = number + length + strlen(EXACT_CLOSING);
        } else {
            buf_add(&out, text, number - text);
            text = number;
        }
    }
    buf_add_text(&out, text);
    return buf_steal(&out);
}

char *json_print_exact(const json_t *json)
{
    AUTO(char) *text = json_print(json);
    return unwrap_numbers(text);
}

/* Copies a path's first key, and returns the rest of the path or NULL. */
static const char *split_path(const char *path, char key[static KEY_MAX])
{
    size_t length = strcspn(path, "."), kept = MIN(length, KEY_MAX - 1);
    memcpy(key, path, kept);
    key[kept] = '\0';
    return path[length] ? path + length + 1 : NULL;
}

char *json_print_word(const json_t *json)
{
    AUTO(char) *ascii =
        json_dumps(json, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENSURE_ASCII | JSON_ENCODE_ANY);
    AUTO(char) *plain = unwrap_numbers(text_or(ascii, ""));
    AUTO(Buf) encoded = buf_make(BUF_UNLIMITED);
    bool in_string = false;

    for (const char *at = plain; *at; at++) {
        if (*at == '\\')
            buf_add_char(&encoded, *at++);
        else if (*at == '"')
            in_string = !in_string;

        if (in_string && strchr(" *?[]", *at))
            buf_printf(&encoded, "\\u%04x", *at);
        else
            buf_add_char(&encoded, *at);
    }
    return buf_steal(&encoded);
}

json_t *json_at(const json_t *json, const char *path)
{
    char key[KEY_MAX];
    while (json && path) {
        path = split_path(path, key);
        json = json_object_get(json, key);
    }
    return (json_t *)json;
}

const char *json_text(const json_t *json)
{
    return json_string_value(json) ?: "";
}

const char *json_text_at(const json_t *json, const char *path)
{
    return json_text(json_at(json, path));
}

int64_t json_int_at(const json_t *json, const char *path)
{
    return json_integer_value(json_at(json, path));
}

bool json_bool_at(const json_t *json, const char *path)
{
    return json_is_true(json_at(json, path));
}

void json_put(json_t *json, const char *path, json_t *owned)
{
    char key[KEY_MAX];
    while ((path = split_path(path, key))) {
        if (owned && !json_is_object(json_object_get(json, key)))
            json_object_set_new(json, key, json_object());
        json = json_object_get(json, key);
    }
    if (owned)
        json_object_set_new(json, key, owned);
    else
        json_object_del(json, key);
}

void json_put_text(json_t *json, const char *path, const char *text)
{
    if (is_empty(text)) {
        json_put(json, path, NULL);
        return;
    }
    json_t *string = json_string(text);
    json_put(json, path, string ? string : json_clean_string(text, 4 * strlen(text)));
}

json_t *json_ensure_array(json_t *json, const char *path)
{
    if (!json_is_array(json_at(json, path)))
        json_put(json, path, json_array());
    return json_at(json, path);
}

json_t *json_ensure_object(json_t *json, const char *path)
{
    if (!json_is_object(json_at(json, path)))
        json_put(json, path, json_object());
    return json_at(json, path);
}

json_t *json_clean_string(const char *text, size_t max)
{
    AUTO(char) *clean = text_clean(text, max);
    return json_string(clean);
}

json_t *json_find(const json_t *array, const char *path, const char *wanted)
{
    JSON_EACH(item, array)
        if (streq(json_text_at(item, path), wanted))
            return item;
    return NULL;
}

bool json_contains(const json_t *array, const char *text)
{
    JSON_EACH(item, array)
        if (json_is_string(item) && streq(json_text(item), text))
            return true;
    return false;
}

char *json_join(const json_t *array, const char *path, size_t max)
{
    AUTO(Buf) joined = buf_make(BUF_UNLIMITED);
    JSON_EACH(item, array)
        buf_add_item(&joined, json_text_at(item, path));
    return text_clean(buf_text(&joined), max);
}

json_t *json_sorted(const json_t *array, const char *path,
                    int (*compare)(const json_t *a, const json_t *b))
{
    json_t *sorted = json_array();
    JSON_EACH(item, array) {
        size_t low = 0;
        for (size_t high = json_array_size(sorted); low < high;) {
            size_t middle = (low + high) / 2;
            if (compare(json_at(json_array_get(sorted, middle), path), json_at(item, path)) > 0)
                high = middle;
            else
                low = middle + 1;
        }
        json_array_insert(sorted, low, item);
    }
    return sorted;
}

int json_compare_texts(const json_t *a, const json_t *b)
{
    return strcmp(json_text(a), json_text(b));
}

bool json_set_add(json_t *set, const char *key)
{
    return !json_object_get(set, key) && json_object_set_new_nocheck(set, key, json_true()) == 0;
}
