/* A master's event stream, kept open by a thread of its own. It feeds the tracker, and wakes the
 * master's reconciler when its state changes. */
#pragma once

#include "reconcilers/salt/client/api.h"
#include "reconcilers/salt/client/tracker.h"

typedef struct SaltStream SaltStream;

typedef enum {
    STREAM_UNPROVEN, /* no event has come yet */
    STREAM_RECEIVING,
    STREAM_BROKEN,
    STREAM_DENIED, /* the login lacks the right to it */
} StreamState;

/* `master` is the SaltMaster's key. The state stays `initial` until there is news. */
SaltStream *stream_start(SaltApi *api, const char *master, EventTracker *tracker,
                         Controller *masters, StreamState initial);
/* Accepts NULL. */
void stream_free(SaltStream *stream);

/* These are thread-safe. */
StreamState stream_state(const SaltStream *stream);
bool stream_is_open(const SaltStream *stream);
