/* Cuts salt-api's stream, a "tag:" line and then a "data:" line for each event, into events. The
 * tag comes first, so the data of an unwanted event is never held. */
#pragma once

#include "base/buf.h"
#include "base/scan.h"

#define SSE_TAG_MAX (1 * KIB)
#define SSE_EVENT_MAX (4 * MIB)

typedef struct {
    bool (*wants)(void *data, const char *tag);
    /* `json` lasts only for the call. It is empty for an event larger than SSE_EVENT_MAX. */
    void (*on_event)(void *data, const char *tag, Span json);
    void *data;

    char *wanted_tag;
    Buf line;
} Sse;

void sse_feed(Sse *sse, const char *bytes, size_t size);
/* It can be fed again, as from the start of a stream. */
void sse_done(Sse *sse);
DEFINE_AUTO_VALUE(Sse, sse_done)
