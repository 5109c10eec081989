#include "server/http/chunked.h"

#include <ctype.h>

#define SIZE_DIGITS_MAX 8

static ChunkedState after_line(const Chunked *chunked)
{
    bool empty = chunked->line_size == 0;
    switch (chunked->state) {
    case CHUNKED_SIZE:
    case CHUNKED_EXTENSION:
        if (empty)
            return CHUNKED_BROKEN;
        return chunked->left > 0 ? CHUNKED_DATA : CHUNKED_TRAILER;
    case CHUNKED_DATA_END:
        return empty ? CHUNKED_SIZE : CHUNKED_BROKEN;
    case CHUNKED_DATA:
    case CHUNKED_TRAILER:
    case CHUNKED_DONE:
    case CHUNKED_BROKEN:
        break;
    }
    return empty ? CHUNKED_DONE : CHUNKED_TRAILER;
}

static void take_size(Chunked *chunked, unsigned char c)
{
    if (isxdigit(c) && chunked->line_size < SIZE_DIGITS_MAX)
        chunked->left = chunked->left * 16 + (isdigit(c) ? c - '0' : tolower(c) - 'a' + 10);
    else if (chunked->line_size > 0 && (c == ';' || c == ' ' || c == '\t'))
        chunked->state = CHUNKED_EXTENSION;
    else
        chunked->state = CHUNKED_BROKEN;
}

static void take_framing(Chunked *chunked, unsigned char c)
{
    if (c == '\n') {
        chunked->state = after_line(chunked);
        chunked->line_size = 0;
    } else if (c != '\r') {
        if (chunked->state == CHUNKED_SIZE)
            take_size(chunked, c);
        chunked->line_size++;
    }
}

void chunked_feed(Chunked *chunked, const char *bytes, size_t size, Buf *body)
{
    for (const char *end = bytes + size; bytes < end && chunked->state < CHUNKED_DONE;) {
        if (chunked->state != CHUNKED_DATA) {
            take_framing(chunked, *bytes++);
            continue;
        }
        size_t taken = MIN(chunked->left, (size_t)(end - bytes));
        buf_add(body, bytes, taken);
        bytes += taken;
        chunked->left -= taken;
        if (chunked->left == 0)
            chunked->state = CHUNKED_DATA_END;
    }
}
