/* Reads one request with http-parser, from bytes that may be split anywhere. */
#pragma once

#include <http_parser.h>

#include "base/error.h"
#include "server/http/message.h"

typedef struct {
    Request request; /* its body takes nothing until it is given a limit */
    bool has_head, is_complete;

    /* Known with the head. */
    uint64_t length; /* 0 if it is chunked */
    bool chunked, expects_continue, wants_websocket;
    bool is_last; /* the connection serves no request after it */

    http_parser parser;
    Buf target;
    size_t head_size;
    char last_byte; /* of the head, so far */
    bool in_value;
} Reader;

Reader reader_make(void);
void reader_done(Reader *reader);

/* Returns how many of the bytes it took. It stops after the head, and after the request. */
MUST_CHECK int reader_feed(Reader *reader, const char *bytes, size_t size, Error *error);
