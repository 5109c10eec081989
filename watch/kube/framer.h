/* Cuts whole JSON objects out of a stream that may be split at any byte, so that neither a watch
 * nor a page of a list is ever held in memory. */
#pragma once

#include "base/buf.h"
#include "base/scan.h"

#define FRAME_MAX (8 * MIB)

typedef struct {
    /* How many brackets are open around the wanted objects: 0 in a watch, 2 for a list's items. */
    size_t wanted_depth;
    /* `frame` lasts only for the call. One larger than FRAME_MAX is skipped, and comes empty. */
    void (*on_frame)(void *data, Span frame);
    void *data;

    Buf rest; /* what was around the frames: a list without its items */
    Buf frame;
    size_t depth;
    bool in_frame, in_string, escaped;
} Framer;

Framer framer_make(size_t wanted_depth, void (*on_frame)(void *data, Span frame), void *data);
void framer_done(Framer *framer);

void framer_feed(Framer *framer, const char *bytes, size_t size);
