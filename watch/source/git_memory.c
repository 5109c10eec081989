#include "watch/source/git_memory.h"

#include <string.h>
#include <unistd.h>
#include <utlist.h>

#include "base/file.h"
#include "base/thread.h"

#define MEASURE_INTERVAL (20 * MILLISECONDS)
/* A command that has neither grown, read nor written for this long is stuck. */
#define STUCK_AFTER (10 * SECONDS)

typedef struct {
    size_t memory;
    uint64_t traffic; /* bytes read and written */
} Usage;

static struct {
    Mutex mutex;
    size_t used;
    size_t active, used_by_active;
    GitShare *stuck; /* the earliest first */
} all = {MUTEX_INIT};

/* A process that has just ended reads as empty. */
static char *read_proc(long pid, const char *name)
{
    Error ignored;
    AUTO(char) *path = format("/proc/%ld/task/%ld/%s", pid, pid, name);
    AUTO(Buf) text = buf_make(4 * KIB);
    return file_read(path, &text, &ignored) < 0 ? xstrdup("") : buf_steal(&text);
}

static uint64_t counter_in(const char *text, const char *name)
{
    const char *at = strstr(text, name);
    return at ? strtoull(at + strlen(name), NULL, 10) : 0;
}

/* Of a process and its descendants. Mapped files do not count: the kernel can take them back. */
static void add_usage(Usage *usage, long pid)
{
    AUTO(char) *pages = read_proc(pid, "statm");
    AUTO(char) *io = read_proc(pid, "io");
    AUTO(char) *children = read_proc(pid, "children");

    char *at = strchrnul(pages, ' ');
    long resident = strtol(at, &at, 10), mapped = strtol(at, NULL, 10);
    usage->memory += MAX(resident - mapped, 0) * sysconf(_SC_PAGESIZE);
    usage->traffic += counter_in(io, "rchar:") + counter_in(io, "wchar:");

    at = children;
    for (long child; (child = strtol(at, &at, 10)) > 0;)
        add_usage(usage, child);
}

static void account(GitShare *share, size_t used, bool active)
{
    all.used += used - share->used;
    all.active += active - share->active;
    all.used_by_active += (active ? used : 0) - (share->active ? share->used : 0);
    share->used = used;
    share->active = active;
}

static void set_stuck(GitShare *share, bool stuck)
{
    if (stuck && !share->prev) {
        DL_APPEND(all.stuck, share);
    } else if (!stuck && share->prev) {
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it is in the list
        DL_DELETE(all.stuck, share);
        share->prev = NULL;
    }
}

void git_share_done(GitShare *share)
{
    LOCKED(&all.mutex);
    account(share, 0, false);
    set_stuck(share, false);
}

/* A server may merely be slow, so its command is ended only if ending those that have been stuck
 * longer frees too little. */
static bool must_be_ended(const GitShare *share)
{
    size_t left = all.used;
    for (const GitShare *other = all.stuck; other && left > GIT_MEMORY_MAX; other = other->next) {
        if (other == share)
            return true;
        left -= other->used;
    }
    return false;
}

static int check_limits(const GitShare *share, Error *error)
{
    if (share->used > GIT_MEMORY_MAX)
        return fail(error, ERROR_INVALID, "git would need more than %zu MiB of memory",
                    GIT_MEMORY_MAX / MIB);
    if (must_be_ended(share))
        return fail(error, ERROR_NO_REPLY,
                    "the server fell silent while the %zu MiB of memory that all fetches have were "
                    "in use",
                    GIT_MEMORY_MAX / MIB);
    if (all.used_by_active > GIT_MEMORY_MAX && share->used > GIT_MEMORY_MAX / all.active)
        return fail(error, ERROR_FAILED,
                    "git took more than its share of the %zu MiB of memory that all fetches have",
                    GIT_MEMORY_MAX / MIB);
    return 0;
}

int git_share_check(GitShare *share, pid_t pid, Error *error)
{
    if (clock_now() < share->measured_at + MEASURE_INTERVAL)
        return 0;
    Usage usage = {share->output->size};
    add_usage(&usage, pid);

    share->measured_at = clock_now();
    if (!share->progressed_at || usage.memory > share->used || usage.traffic != share->traffic)
        share->progressed_at = share->measured_at;
    share->traffic = usage.traffic;

    LOCKED(&all.mutex);
    account(share, usage.memory, share->measured_at < share->progressed_at + STUCK_AFTER);
    set_stuck(share, !share->active);
    share->exceeded = check_limits(share, error) < 0;
    return share->exceeded ? -1 : 0;
}
