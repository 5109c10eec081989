/* Decodes a chunked body that may be split at any byte. libwebsockets 4.1 does not. */
#pragma once

#include "base/buf.h"

typedef enum {
    CHUNKED_SIZE,
    CHUNKED_EXTENSION,
    CHUNKED_DATA,
    CHUNKED_DATA_END,
    CHUNKED_TRAILER,
    CHUNKED_DONE,
    CHUNKED_BROKEN,
} ChunkedState;

/* Starts zeroed. */
typedef struct {
    ChunkedState state;
    size_t left;      /* of the chunk */
    size_t line_size; /* so far */
} Chunked;

/* Appends the content to `body`. Bytes after the end are ignored. */
void chunked_feed(Chunked *chunked, const char *bytes, size_t size, Buf *body);
