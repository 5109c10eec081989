#include "base/buf.h"

#include <string.h>

void buf_done(Buf *buf)
{
    free(buf->data);
    *buf = buf_make(buf->max);
}

void buf_add(Buf *buf, const void *data, size_t size)
{
    if (size > buf->max - buf->size)
        buf->overflowed = true;
    if (buf->overflowed || size == 0)
        return;

    size_t needed = buf->size + size + 1;
    if (needed > buf->capacity) {
        size_t doubled = MAX(2 * buf->capacity, 64);
        buf->capacity = MAX(needed, MIN(doubled, buf->max));
        buf->data = xrealloc(buf->data, buf->capacity);
    }
    memcpy(buf->data + buf->size, data, size);
    buf->size += size;
    buf->data[buf->size] = '\0';
}

void buf_add_text(Buf *buf, const char *text)
{
    buf_add(buf, text, strlen(text));
}

void buf_add_char(Buf *buf, char c)
{
    buf_add(buf, &c, 1);
}

void buf_printf(Buf *buf, const char *pattern, ...)
{
    AUTO(char) *text = FORMAT_ARGUMENTS(pattern);
    buf_add_text(buf, text);
}

void buf_add_item(Buf *buf, const char *text)
{
    buf_printf(buf, "%s%s", buf->size ? ", " : "", text);
}

void buf_truncate(Buf *buf, size_t size)
{
    buf->overflowed = false;
    if (size < buf->size) {
        buf->size = size;
        buf->data[size] = '\0';
    }
}

const char *buf_text(const Buf *buf)
{
    return buf->data ? buf->data : "";
}

char *buf_steal(Buf *buf)
{
    char *text = buf->data ? buf->data : xstrdup("");
    *buf = buf_make(buf->max);
    return text;
}
