#include "watch/source/git_trace.h"

#include <unistd.h>

#include "base/text.h"

#define TRACE_MAX (256 * KIB)
#define RECEIVED "<= Recv header: "

void git_trace_limit(int fd)
{
    if (lseek(fd, 0, SEEK_END) > (off_t)TRACE_MAX)
        (void)!ftruncate(fd, 0);
}

RetryAfter git_trace_last_reply(int fd)
{
    RetryAfter head = {0};
    AUTO(char) *text = xcalloc(TRACE_MAX + 1, 1);
    off_t start = MAX(lseek(fd, 0, SEEK_END) - (off_t)TRACE_MAX, 0);
    if (pread(fd, text, TRACE_MAX, start) < 0)
        return head;

    char *rest = text;
    for (const char *line; (line = strsep(&rest, "\n"));)
        if (starts_with(line, RECEIVED))
            retry_after_read(&head, line + strlen(RECEIVED));
    return head;
}
