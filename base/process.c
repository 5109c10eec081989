#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/redact.h"
#include "base/text.h"

/* More is kept than is quoted, since a secret that is cut in two cannot be masked. */
#define STDERR_MAX (128 * KIB)
#define QUOTE_MAX 768

typedef struct {
    Fd read, write;
} Pipe;

static void pipe_done(Pipe *ends)
{
    fd_done(&ends->read);
    fd_done(&ends->write);
}
DEFINE_AUTO_VALUE(Pipe, pipe_done)

static int pipe_open(Pipe *ends)
{
    int fds[2];
    if (pipe2(fds, O_CLOEXEC) < 0)
        return -1;
    *ends = (Pipe){fds[0], fds[1]};
    return fcntl(ends->read, F_SETFL, O_NONBLOCK);
}

static int spawn(const Process *process, Pipe *out, Pipe *err, pid_t *ret)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&files, out->write, STDOUT_FILENO);
    if (!process->shares_stderr)
        posix_spawn_file_actions_adddup2(&files, err->write, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

    /* Our threads block every signal and ignore SIGPIPE; the child must not inherit that. */
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);

    int result = posix_spawnp(ret, process->argv[0], &files, &attributes,
                              (char *const *)process->argv, (char *const *)process->env);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    fd_done(&out->write);
    fd_done(&err->write);
    errno = result;
    return result == 0 ? 0 : -1;
}

/* Reads what is there, keeping no more than `keep` bytes in all, and closes `fd` at its end. */
static bool drain(Fd *fd, Buf *into, size_t keep)
{
    char chunk[16 * KIB];
    ssize_t size = *fd < 0 ? -1 : read(*fd, chunk, sizeof chunk);
    if (size == 0)
        fd_done(fd);
    if (size > 0)
        buf_add(into, chunk, MIN((size_t)size, keep - into->size));
    return size > 0;
}

static bool has_exited(pid_t pid)
{
    siginfo_t info = {0};
    return waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0 || info.si_pid != 0;
}

/* The end of the pipes does not show that it has exited: a grandchild may hold them, or the child
 * close them early. */
static int collect(const Process *process, pid_t pid, Fd *out, Buf *output, Fd *err,
                   Buf *stderr_text, Error *error)
{
    const char *name = process->argv[0];
    Usec deadline = clock_now() + process->timeout;

    for (;;) {
        bool exited = has_exited(pid);
        bool wrote = drain(out, output, SIZE_MAX);
        bool wrote_stderr = drain(err, stderr_text, STDERR_MAX);
        if (output->overflowed)
            return fail(error, ERROR_INVALID, "%s printed more than %zu KiB", name,
                        output->max / KIB);
        if (exited && !wrote && !wrote_stderr)
            return 0;
        if (stop_requested(process->stop))
            return fail(error, ERROR_CANCELLED, "%s was stopped", name);
        if (process->supervise && process->supervise(process->supervise_data, pid, error) < 0)
            return -1;
        if (clock_now() >= deadline)
            return fail(error, ERROR_NO_REPLY, "%s did not finish within %s", name,
                        duration_text(process->timeout).text);

        struct pollfd fds[] = {{*out, POLLIN}, {*err, POLLIN}, {stop_fd(process->stop), POLLIN}};
        if (!wrote && !wrote_stderr)
            (void)poll(fds, COUNT(fds), *out < 0 && *err < 0 ? 1 : 50);
    }
}

/* As a container's first process we inherit the children of a program that failed, and nobody else
 * would reap them. Returns the program's own status. */
static int reap(pid_t pid, bool give_up)
{
    siginfo_t info = {0};
    if (give_up || (waitid(P_PID, pid, &info, WEXITED | WNOWAIT) == 0 && info.si_status != 0))
        kill(-pid, SIGKILL);

    int status = 0;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    while ((give_up || status != 0) && (waitpid(-pid, NULL, 0) > 0 || errno == EINTR))
        continue;
    return status;
}

int process_run(const Process *process, Buf *output, Error *error)
{
    const char *name = process->argv[0];
    AUTO(Pipe) out = {-1, -1};
    AUTO(Pipe) err = {-1, -1};
    pid_t pid;
    if (pipe_open(&out) < 0 || pipe_open(&err) < 0 || spawn(process, &out, &err, &pid) < 0)
        return fail_errno(error, "cannot run %s", name);

    AUTO(Buf) stderr_text = buf_make(STDERR_MAX);
    int result = collect(process, pid, &out.read, output, &err.read, &stderr_text, error);
    int status = reap(pid, result < 0);
    if (result < 0 || status == 0)
        return result;

    AUTO(char) *masked = text_trim(redact(buf_text(&stderr_text), process->secrets));
    AUTO(char) *words = text_clean(masked, QUOTE_MAX);
    if (WIFSIGNALED(status))
        return fail(error, ERROR_FAILED, "%s was killed by signal %d", name, WTERMSIG(status));
    return fail(error, ERROR_FAILED, "%s exited with %d%s%s", name, WEXITSTATUS(status),
                *words ? ": " : "", words);
}
