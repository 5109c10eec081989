/* A growable buffer with a limit, always NUL-terminated. An addition that would pass the limit is
 * dropped, as is every later one, so `overflowed` needs checking only once, at the end. */
#pragma once

#include "base/memory.h"

/* For text made only of things that are already bounded. */
#define BUF_UNLIMITED (SIZE_MAX / 4)

typedef struct {
    char *data; /* NULL until something is added; see buf_text */
    size_t size, capacity, max;
    bool overflowed;
} Buf;

static inline Buf buf_make(size_t max)
{
    return (Buf){.max = max};
}

/* Empties the buffer and releases its memory. It can be used again. */
void buf_done(Buf *buf);
DEFINE_AUTO_VALUE(Buf, buf_done)

void buf_add(Buf *buf, const void *data, size_t size);
void buf_add_text(Buf *buf, const char *text);
void buf_add_char(Buf *buf, char c);
void buf_printf(Buf *buf, const char *pattern, ...) PRINTF(2, 3);
/* For a list: ", " goes first, unless the buffer is empty. */
void buf_add_item(Buf *buf, const char *text);

/* Keeps the first `size` bytes and forgets an overflow. */
void buf_truncate(Buf *buf, size_t size);

NEVER_NULL const char *buf_text(const Buf *buf);
/* Hands the contents to the caller and leaves the buffer empty. */
NEVER_NULL char *buf_steal(Buf *buf);
