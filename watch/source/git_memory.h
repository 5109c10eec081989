/* Keeps all git commands together within GIT_MEMORY_MAX, since they share the pod's memory with us.
 *
 * Taking turns would let a server that hangs hold up the rest. So all run at once and are measured,
 * and when the sum is too large, those stuck longest are ended until it fits. If the others take
 * too much by themselves, so are those of them that use more than an equal share. */
#pragma once

#include <stdint.h>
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
    Usec measured_at, moved_at;
    bool at_work; /* it counts among those that are not stuck */
    bool exceeded;
    struct GitShare *prev, *next; /* among the stuck ones; else `prev` is NULL */
} GitShare;

void git_share_done(GitShare *share);
DEFINE_AUTO_VALUE(GitShare, git_share_done)

/* A Process's `supervise`; `data` is the GitShare. The error is ERROR_INVALID if the command would
 * be too large even alone. */
MUST_CHECK int git_share_check(void *data, pid_t pid, Error *error);
