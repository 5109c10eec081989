#include "watch/git_memory.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/thread.h"

#define MEASURE_INTERVAL (20 * MILLISECONDS)

static struct {
    Mutex mutex;
    size_t commands, used;
} all = {MUTEX_INIT};

/* A process that has just ended reads as empty. */
static char *read_proc(long pid, const char *name)
{
    Error ignored;
    AUTO(char) *path = format("/proc/%ld/task/%ld/%s", pid, pid, name);
    AUTO(Buf) text = buf_make(4 * KIB);
    return file_read(path, &text, &ignored) < 0 ? xstrdup("") : buf_steal(&text);
}

/* Of a process and its descendants, less the mapped files, which the kernel can take back. */
static size_t memory_of(long pid)
{
    AUTO(char) *pages = read_proc(pid, "statm");
    AUTO(char) *children = read_proc(pid, "children");

    char *at = strchrnul(pages, ' ');
    long resident = strtol(at, &at, 10), mapped = strtol(at, NULL, 10);
    size_t bytes = MAX(resident - mapped, 0) * sysconf(_SC_PAGESIZE);

    at = children;
    for (long child; (child = strtol(at, &at, 10)) > 0;)
        bytes += memory_of(child);
    return bytes;
}

void git_share_done(GitShare *share)
{
    LOCKED(&all.mutex);
    all.commands -= share->measured_at != 0;
    all.used -= share->used;
}

int git_share_check(void *data, pid_t pid, Error *error)
{
    GitShare *share = data;
    if (clock_now() < share->measured_at + MEASURE_INTERVAL)
        return 0;
    size_t used = memory_of(pid) + share->output->size;

    LOCKED(&all.mutex);
    all.commands += share->measured_at == 0;
    all.used += used - share->used;
    share->used = used;
    share->measured_at = clock_now();
    share->exceeded = all.used > GIT_MEMORY_MAX && used > GIT_MEMORY_MAX / all.commands;

    if (!share->exceeded)
        return 0;
    if (used > GIT_MEMORY_MAX)
        return fail(error, ERROR_INVALID, "git would need more than %zu MiB of memory",
                    GIT_MEMORY_MAX / MIB);
    return fail(error, ERROR_FAILED,
                "git took more than its share of the %zu MiB of memory that all fetches have",
                GIT_MEMORY_MAX / MIB);
}
