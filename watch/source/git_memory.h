/* Keeps all git commands together within GIT_MEMORY_MAX, since they share the pod's memory with us.
 *
 * Running one at a time would let a server that hangs hold up the rest. So all run at once and are
 * measured. When the sum is too large, the commands that have been stuck longest are ended until it
 * fits. If the active ones alone use too much, those above an equal share are ended too. */
#pragma once

#include <sys/types.h>

#include "base/buf.h"
#include "base/clock.h"
#include "base/error.h"

#define GIT_MEMORY_MAX (128 * MIB)

/* One command's part. It starts zeroed, but for `output`. */
typedef struct GitShare {
    const Buf *output; /* what we keep of the command counts too */
    size_t used;
    uint64_t traffic;
    Usec measured_at, progressed_at;
    bool active; /* it is not stuck */
    bool exceeded;
    struct GitShare *prev, *next; /* among the stuck ones; else `prev` is NULL */
} GitShare;

void git_share_done(GitShare *share);
DEFINE_AUTO_VALUE(GitShare, git_share_done)

/* Measures a running command, and fails if it must be ended. The error is ERROR_INVALID if the
 * command would be too large even alone. */
MUST_CHECK int git_share_check(GitShare *share, pid_t pid, Error *error);
