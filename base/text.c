#include "base/text.h"

#include <ctype.h>
#include <errno.h>

#include "base/buf.h"

#define WHITE_SPACE " \t\r\n"
#define REPLACEMENT "\xef\xbf\xbd"

bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && streq(text + length - tail, suffix);
}

bool list_contains(const char *list, const char *item)
{
    while (*list) {
        list += strspn(list, ", ");
        size_t length = strcspn(list, ", ");
        if (length > 0 && length == strlen(item) && memcmp(list, item, length) == 0)
            return true;
        list += length;
    }
    return false;
}

char *text_trim(char *text)
{
    const char *start = text + strspn(text, WHITE_SPACE);
    size_t length = strlen(start);
    while (length > 0 && strchr(WHITE_SPACE, start[length - 1]))
        length--;
    memmove(text, start, length);
    text[length] = '\0';
    return text;
}

char *text_lower(char *text)
{
    for (char *at = text; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return text;
}

/* The length of the printable character at `at`, or 0 if there is none. */
static size_t character_length(const unsigned char *at)
{
    if (*at < 0x80)
        return (*at >= ' ' && *at != 0x7f) || *at == '\n' || *at == '\t';
    if (*at < 0xc2 || *at > 0xf4)
        return 0;

    size_t length = *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : 4;
    uint32_t code = *at & (0xffU >> (length + 1));
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3f);
    }

    static const uint32_t least[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= least[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

char *text_clean(const char *text, size_t max)
{
    AUTO(Buf) clean = buf_make(max);
    size_t cut = 0; /* the last boundary that leaves room for the ellipsis */

    while (*text && !clean.overflowed) {
        size_t length = character_length((const unsigned char *)text);
        if (length > 0)
            buf_add(&clean, text, length);
        else if (*text != '\r')
            buf_add_text(&clean, REPLACEMENT);
        text += MAX(length, 1);
        if (clean.size + strlen(ELLIPSIS) <= max)
            cut = clean.size;
    }

    if (clean.overflowed) {
        buf_truncate(&clean, cut);
        buf_add_text(&clean, ELLIPSIS);
    }
    return buf_steal(&clean);
}

char *text_replace(const char *text, const char *old, const char *new)
{
    AUTO(Buf) result = buf_make(BUF_UNLIMITED);
    for (const char *hit; *old && (hit = strstr(text, old)); text = hit + strlen(old)) {
        buf_add(&result, text, hit - text);
        buf_add_text(&result, new);
    }
    buf_add_text(&result, text);
    return buf_steal(&result);
}

bool text_is_uuid(const char *text)
{
    return strlen(text) == 36 && strspn(text, "0123456789abcdef-") == 36 && text[0] != '-' &&
           text[35] != '-';
}

bool text_to_int(const char *text, int64_t min, int64_t max, int64_t *ret)
{
    char *end = NULL;
    errno = 0;
    long long value = strtoll(text, &end, 10);
    if (errno || end == text || *end || strchr(WHITE_SPACE, *text) || value < min || value > max)
        return false;
    *ret = value;
    return true;
}
