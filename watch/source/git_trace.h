/* git does not report Retry-After, so that is read from its trace of HTTP headers. The trace is a
 * file in memory, in which git masks credentials. For git_command.c only. */
#pragma once

#include "base/retry_after.h"

/* Empties a trace that has grown large, since a server can send any number of headers. */
void git_trace_limit(int fd);

/* From the headers of the last reply. */
RetryAfter git_trace_last_reply(int fd);
