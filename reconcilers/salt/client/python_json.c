#include "reconcilers/salt/client/python_json.h"

#include <ctype.h>

#include "base/buf.h"
#include "base/text.h"

#define ESCAPE_SIZE (sizeof "\\u0000" - 1)
#define SAFE_DIGITS 18

/* The code of a \u escape, or -1. */
static long escape_at(const char *text)
{
    char digits[5] = "";
    if (!starts_with(text, "\\u") || strspn(text + 2, "0123456789abcdefABCDEF") < 4)
        return -1;
    memcpy(digits, text + 2, 4);
    return strtol(digits, NULL, 16);
}

static bool is_surrogate(long code, long first)
{
    return code >= first && code < first + 0x400;
}

/* These two copy one token, and return its size. */
static size_t copy_escape(const char *text, Buf *out)
{
    long code = escape_at(text);
    bool high = is_surrogate(code, 0xD800);
    bool pair = high && is_surrogate(escape_at(text + ESCAPE_SIZE), 0xDC00);
    size_t size = code < 0 ? strnlen(text, 2) : pair ? 2 * ESCAPE_SIZE : ESCAPE_SIZE;

    if (code == 0 || (high && !pair) || is_surrogate(code, 0xDC00))
        buf_add_text(out, "\\ufffd");
    else
        buf_add(out, text, size);
    return size;
}

static size_t copy_word(const char *text, Buf *out)
{
    size_t size = strcspn(text, ",]} \t\r\n\"");
    Span word = {text + (*text == '-'), size - (*text == '-')};
    bool huge = word.size > SAFE_DIGITS && strspn(word.data, "0123456789") == word.size;

    if (huge || span_is(word, "NaN") || span_is(word, "Infinity"))
        buf_add_text(out, "null");
    else
        buf_add(out, text, size);
    return size;
}

int python_json_parse(Span text, json_t **ret, Error *error)
{
    if (json_parse(text.data, text.size, ret, error) == 0)
        return 0;

    AUTO(char) *copy = xstrndup(text.data ?: "", text.size);
    AUTO(Buf) mended = buf_make(BUF_UNLIMITED);
    bool in_string = false;
    for (const char *at = copy; *at;) {
        if (in_string && *at == '\\') {
            at += copy_escape(at, &mended);
        } else if (!in_string && (isalnum((unsigned char)*at) || *at == '-')) {
            at += copy_word(at, &mended);
        } else {
            in_string ^= *at == '"';
            buf_add_char(&mended, *at++);
        }
    }
    return json_parse(mended.data, mended.size, ret, error);
}
