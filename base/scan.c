#include "base/scan.h"

#include "base/json.h"
#include "base/text.h"

Span span_of(const char *text)
{
    return (Span){text, strlen(text)};
}

static bool spans_equal(Span a, Span b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

bool span_is(Span span, const char *text)
{
    return spans_equal(span, span_of(text));
}

static bool is_space(char c)
{
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

static const char *skip_space(const char *at, const char *end)
{
    while (at < end && is_space(*at))
        at++;
    return at;
}

/* The skip functions return the position after the thing at `at`, or NULL if it does not end. */
static const char *skip_string(const char *at, const char *end)
{
    for (const char *quote = at; (quote = memchr(quote + 1, '"', end - quote - 1));) {
        const char *before = quote;
        while (before[-1] == '\\')
            before--;
        if ((quote - before) % 2 == 0)
            return quote + 1;
    }
    return NULL;
}

static const char *skip_container(const char *at, const char *end)
{
    for (size_t depth = 0; at && at < end;) {
        if (*at == '"') {
            at = skip_string(at, end);
            continue;
        }
        char c = *at++;
        if (c == '{' || c == '[')
            depth++;
        else if ((c == '}' || c == ']') && --depth == 0)
            return at;
    }
    return NULL;
}

static const char *skip_value(const char *at, const char *end)
{
    if (at == end)
        return NULL;
    if (*at == '"')
        return skip_string(at, end);
    if (*at == '{' || *at == '[')
        return skip_container(at, end);
    while (at < end && *at != ',' && *at != '}' && *at != ']' && !is_space(*at))
        at++;
    return at;
}

/* Steps over `token` and the space around it. */
static const char *skip_token(const char *at, const char *end, char token)
{
    at = skip_space(at, end);
    return at < end && *at == token ? skip_space(at + 1, end) : NULL;
}

bool scan_next(Span *rest, Span *ret_key, Span *ret_value)
{
    if (rest->size == 0)
        return false;
    const char *end = rest->data + rest->size;

    const char *key = skip_token(rest->data, end, ',') ?: skip_token(rest->data, end, '{');
    const char *key_end = key && key < end && *key == '"' ? skip_string(key, end) : NULL;
    const char *value = key_end ? skip_token(key_end, end, ':') : NULL;
    const char *value_end = value ? skip_value(value, end) : NULL;
    if (!value_end)
        return false;

    *ret_key = (Span){key + 1, key_end - key - 2};
    *ret_value = (Span){value, value_end - value};
    *rest = (Span){value_end, end - value_end};
    return true;
}

bool scan_next_item(Span *rest, Span *ret_item)
{
    if (rest->size == 0)
        return false;
    const char *end = rest->data + rest->size;

    const char *item = skip_token(rest->data, end, ',') ?: skip_token(rest->data, end, '[');
    const char *item_end = item ? skip_value(item, end) : NULL;
    if (!item_end || item_end == item)
        return false;

    *ret_item = (Span){item, item_end - item};
    *rest = (Span){item_end, end - item_end};
    return true;
}

static Span find_member(Span object, Span wanted)
{
    for (Span key, value; scan_next(&object, &key, &value);)
        if (spans_equal(key, wanted))
            return value;
    return (Span){0};
}

Span scan_member(Span object, const char *key)
{
    return find_member(object, span_of(key));
}

Span scan_path(Span object, const char *path)
{
    for (;; path++) {
        size_t length = strcspn(path, ".");
        object = find_member(object, (Span){path, length});
        path += length;
        if (!*path)
            return object;
    }
}

char *scan_string(Span value)
{
    if (value.size < 2 || *value.data != '"')
        return xstrdup("");
    if (!memchr(value.data, '\\', value.size))
        return xstrndup(value.data + 1, value.size - 2);

    AUTO(json_t) *string =
        json_loadb(value.data, value.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    return xstrdup(json_text(string));
}

int64_t scan_int(Span value)
{
    char digits[24] = "";
    int64_t number = 0;
    if (value.size > 0 && value.size < sizeof digits)
        memcpy(digits, value.data, value.size);
    return text_to_int(digits, INT64_MIN, INT64_MAX, &number) ? number : 0;
}
