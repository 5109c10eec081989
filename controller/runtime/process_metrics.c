#include "controller/runtime/process_metrics.h"

#include <dirent.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "base/metrics.h"

/* Positions in /proc/self/stat, as proc(5) numbers them. */
enum {
    USER_TIME = 14,
    SYSTEM_TIME = 15,
    THREADS = 20,
    START_TIME = 22,
    VIRTUAL_BYTES = 23,
    RESIDENT_PAGES = 24,
};

static Metric cpu = {METRIC_COUNTER, "process_cpu_seconds_total", "User and system CPU time."};
static Metric resident = {METRIC_GAUGE, "process_resident_memory_bytes", "Resident memory."};
static Metric mapped = {METRIC_GAUGE, "process_virtual_memory_bytes", "Virtual memory."};
static Metric started = {METRIC_GAUGE, "process_start_time_seconds", "Start, since the epoch."};
static Metric threads = {METRIC_GAUGE, "process_threads", "Threads."};
static Metric open_fds = {METRIC_GAUGE, "process_open_fds", "Open file descriptors."};
static Metric max_fds = {METRIC_GAUGE, "process_max_fds", "The limit on open file descriptors."};

DEFINE_AUTO(DIR, closedir)

static double field(const char *stat, int position)
{
    /* The second field is the program's name, in parentheses, and may hold anything. */
    const char *at = strrchr(stat, ')');
    for (int i = 2; at && i < position; i++)
        at = strchr(at + 1, ' ');
    return at ? strtod(at, NULL) : 0;
}

static void update_descriptors(void)
{
    AUTO(DIR) *directory = opendir("/proc/self/fd");
    int count = -1; /* not the one that lists them */
    for (const struct dirent *entry; directory && (entry = readdir(directory));)
        count += entry->d_name[0] != '.';
    if (directory)
        metric_set(&open_fds, "", count);

    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        metric_set(&max_fds, "", (double)limit.rlim_cur);
}

void process_metrics_update(void)
{
    AUTO(Buf) content = buf_make(4 * KIB);
    Error ignored;
    if (file_read("/proc/self/stat", &content, &ignored) < 0)
        return;

    const char *stat = buf_text(&content);
    double tick = 1.0 / (double)sysconf(_SC_CLK_TCK);
    Usec boot = clock_wall() - clock_now();
    int64_t start = (int64_t)((double)boot / SECONDS + field(stat, START_TIME) * tick);

    metric_set(&cpu, "", (field(stat, USER_TIME) + field(stat, SYSTEM_TIME)) * tick);
    metric_set(&resident, "", field(stat, RESIDENT_PAGES) * (double)sysconf(_SC_PAGESIZE));
    metric_set(&mapped, "", field(stat, VIRTUAL_BYTES));
    metric_set(&started, "", (double)start);
    metric_set(&threads, "", field(stat, THREADS));
    update_descriptors();
}
