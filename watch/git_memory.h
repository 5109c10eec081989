/* Keeps all git commands together within GIT_MEMORY_MAX, since they share the pod's memory with us.
 *
 * Taking turns would let a server that hangs hold up the rest. So all run at once and are measured,
 * and when the sum is too large, those that use more than an equal share are ended. */
#pragma once

#include <sys/types.h>

#include "base/buf.h"
#include "base/clock.h"
#include "base/error.h"

#define GIT_MEMORY_MAX (128 * MIB)

/* One command's part. It starts zeroed, but for `output`. */
typedef struct {
    const Buf *output; /* what we keep of the command counts too */
    size_t used;
    Usec measured_at; /* 0 until it counts */
    bool exceeded;
} GitShare;

void git_share_done(GitShare *share);
DEFINE_AUTO_VALUE(GitShare, git_share_done)

/* A Process's `supervise`; `data` is the GitShare. The error is ERROR_INVALID if the command would
 * be too large even alone. */
MUST_CHECK int git_share_check(void *data, pid_t pid, Error *error);
