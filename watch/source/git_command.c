#include "watch/source/git_command.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/http/retry_after.h"
#include "base/http/throttle.h"
#include "base/process.h"
#include "base/text.h"
#include "watch/source/git_memory.h"
#include "watch/source/snapshot.h"

#define TRACE_MAX (256 * KIB)
#define RECEIVED "<= Recv header: "

struct Git {
    Usec deadline;
    const Stop *stop;
    json_t *variables, *secrets;
    size_t settings;
    Fd *files; /* in memory */
    size_t file_count;
    char *origin;    /* of the HTTP server, or NULL */
    int trace;       /* with `origin`, one of the files */
    GitShare *share; /* of the command that is running, or NULL */
};

static const char *const VARIABLES[][2] = {
    {"HOME", "/dev/null"},        {"LC_ALL", "C"},
    {"GIT_DIR", "/dev/null"}, /* or git would look for a repository around us */
    {"GIT_CONFIG_NOSYSTEM", "1"}, {"GIT_CONFIG_GLOBAL", "/dev/null"},
    {"GIT_ATTR_NOSYSTEM", "1"},   {"GIT_ALLOW_PROTOCOL", "https:http:ssh"},
    {"GIT_TERMINAL_PROMPT", "0"}, {"GIT_NO_REPLACE_OBJECTS", "1"},
};

static const char *const SETTINGS[][2] = {
    {"core.hooksPath", "/dev/null"},
    {"core.attributesFile", "/dev/null"},
    {"core.excludesFile", "/dev/null"},
    {"core.fsync", "none"},
    {"gc.auto", "0"},
    {"maintenance.auto", "false"},
    {"http.version", "HTTP/1.1"},
    /* What is fetched stays one file, which the limit on file size then bounds. */
    {"fetch.unpackLimit", "1"},
    /* These trade speed for memory. */
    {"core.bigFileThreshold", "8m"},
    {"core.deltaBaseCacheLimit", "16m"},
    {"pack.threads", "1"},
};

/* git has one exit status for everything, so errors are told apart by their text. The first match
 * counts, and `meaning`, if there is one, is shown in place of that text. */
static const struct {
    const char *words;
    ErrorCode code;
    const char *meaning;
} DIAGNOSES[] = {
    {"No space left on device", ERROR_FAILED, "no space left for fetched sources"},
    {"File too large", ERROR_INVALID, "the download or one file is larger than 256 MiB"},
    {"ut of memory", ERROR_INVALID, "git would need more than 128 MiB of memory"},
    {"could not read Username", ERROR_DENIED, "the server asks for credentials that it accepts"},
    {"Authentication failed", ERROR_DENIED, "the server refused the credentials"},
    {"Load key", ERROR_DENIED, "identity is not an SSH private key that can be read"},
    {"Permission denied (", ERROR_DENIED,
     "the server refused the SSH key, or its passphrase is wrong"},
    {"Host key verification failed", ERROR_DENIED, "the server's key is not in known_hosts"},
    {"HOST IDENTIFICATION HAS CHANGED", ERROR_DENIED, "the server's key is not in known_hosts"},
    {"returned error: 401", ERROR_DENIED},
    {"returned error: 403", ERROR_DENIED},
    {"certificate ", ERROR_DENIED},
    {"Failed to connect", ERROR_UNREACHABLE, "cannot connect to the server"},
    {"connect to host", ERROR_UNREACHABLE},
    {"Could not resolve", ERROR_UNREACHABLE},
};
_Static_assert(SNAPSHOT_DOWNLOAD_MAX / MIB == 256 && GIT_MEMORY_MAX / MIB == 128, "see DIAGNOSES");

Git *git_new(Usec deadline, const Stop *stop)
{
    Git *git = NEW(Git, deadline, stop, json_object(), json_array());
    git_set_variable(git, "PATH", text_or(getenv("PATH"), "/usr/bin:/bin"));
    for (size_t i = 0; i < COUNT(VARIABLES); i++)
        git_set_variable(git, VARIABLES[i][0], VARIABLES[i][1]);
    for (size_t i = 0; i < COUNT(SETTINGS); i++)
        git_configure(git, SETTINGS[i][0], SETTINGS[i][1]);
    return git;
}

void git_free(Git *git)
{
    if (!git)
        return;
    ARRAY_EACH(fd, git->files, git->file_count)
        fd_done(fd);
    free(git->files);
    free(git->origin);
    json_decref(git->variables);
    json_decref(git->secrets);
    free(git);
}

void git_set_variable(Git *git, const char *name, const char *value)
{
    AUTO(char) *entry = format("%s=%s", name, value);
    json_object_set_new(git->variables, name, json_string_nocheck(entry));
}

void git_configure(Git *git, const char *key, const char *value)
{
    AUTO(char) *key_name = format("GIT_CONFIG_KEY_%zu", git->settings);
    AUTO(char) *value_name = format("GIT_CONFIG_VALUE_%zu", git->settings);
    AUTO(char) *count = format("%zu", ++git->settings);
    git_set_variable(git, key_name, key);
    git_set_variable(git, value_name, value);
    git_set_variable(git, "GIT_CONFIG_COUNT", count);
}

void git_add_secret(Git *git, const char *secret)
{
    if (*secret)
        json_array_append_new(git->secrets, json_string_nocheck(secret));
}

/* ssh closes what it inherits, so the path leads to our own descriptor. */
int git_add_file(Git *git, const char *bytes, size_t size, GitPath *ret, Error *error)
{
    Fd fd = memfd_create("git", MFD_CLOEXEC);
    if (fd < 0 || fchmod(fd, 0700) < 0 || write(fd, bytes, size) != (ssize_t)size) {
        fd_done(&fd);
        return fail_errno(error, "cannot hand a file to git");
    }
    APPEND(git->files, git->file_count, fd);
    (void)snprintf(ret->text, sizeof ret->text, "/proc/%d/fd/%d", getpid(), fd);
    return 0;
}

static int check_throttle(const Git *git, ErrorCode code, Error *error)
{
    Throttle throttle = throttle_of(git->origin);
    return throttle.until ? fail(error, code, "%s", throttle.message) : 0;
}

/* git does not report Retry-After, so that is read from its trace of HTTP headers, in which git
 * masks credentials. */
int git_honour_retry_after(Git *git, const char *origin, Error *error)
{
    GitPath path;
    if (git_add_file(git, "", 0, &path, error) < 0)
        return -1;
    git->origin = xstrdup(origin);
    git->trace = git->files[git->file_count - 1];
    git_set_variable(git, "GIT_TRACE_CURL", path.text);
    git_set_variable(git, "GIT_TRACE_CURL_NO_DATA", "1");
    git_set_variable(git, "GIT_TRACE_BARE", "1");
    return check_throttle(git, ERROR_UNREACHABLE, error);
}

static RetryAfter last_reply_in(int fd)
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

/* After a command has failed: fails too, if that was a refusal with Retry-After. */
static int check_last_reply(const Git *git, Error *error)
{
    RetryAfter head = last_reply_in(git->trace);
    throttle_note(git->origin, git->origin, head.status, retry_after_delay(&head));
    return retry_after_delay(&head) > 0 ? check_throttle(git, ERROR_FAILED, error) : 0;
}

/* Makes one line of a command's standard error. */
static char *tidy(const char *stderr_text)
{
    static const char *const noise[] = {
        "Could not read from remote repository.",
        "Please make sure you have the correct access rights\nand the repository exists.",
        "fatal: ",
    };
    AUTO(char) *text = xstrdup(stderr_text);
    for (size_t i = 0; i < COUNT(noise); i++)
        replace_string(&text, text_replace(text, noise[i], ""));
    return text_replace(text_trim(text), "\n", "; ");
}

static int explain(const char *program, Error *error)
{
    if (error->code == ERROR_NO_REPLY)
        return fail(error, ERROR_NO_REPLY, "timed out");
    if (error->code == ERROR_INVALID)
        return fail(error, ERROR_INVALID, "the repository lists more than can be read");
    if (!starts_with(error->message, "sh "))
        return -1;

    const char *colon = strstr(error->message, ": ");
    AUTO(char) *words =
        colon ? tidy(colon + 2) : format("%s%s", program, error->message + strlen("sh"));
    for (size_t i = 0; i < COUNT(DIAGNOSES) && colon; i++)
        if (strstr(colon, DIAGNOSES[i].words))
            return fail(error, DIAGNOSES[i].code, "%s", text_or(DIAGNOSES[i].meaning, words));
    return fail(error, error->code, "%s", words);
}

static int supervise(void *data, pid_t pid, Error *error)
{
    const Git *git = data;
    /* A server can send any number of headers. */
    if (git->origin && lseek(git->trace, 0, SEEK_END) > (off_t)TRACE_MAX)
        (void)!ftruncate(git->trace, 0);
    return git_share_check(git->share, pid, error);
}

typedef const char *Word;
DEFINE_AUTO(Word, free)

int git_run_argv(Git *git, Buf *output, Error *error, const char *const *argv)
{
    /* posix_spawn cannot set limits. The shell reads only this script, never the arguments. */
    AUTO(char) *script =
        format("trap '' XFSZ; ulimit -c 0; ulimit -f %zu; ulimit -d %zu; exec \"$@\"",
               SNAPSHOT_DOWNLOAD_MAX / 512, GIT_MEMORY_MAX / KIB);
    const char *const shell[] = {"sh", "-c", script, "sh"};
    size_t count = 0;
    while (argv[count])
        count++;
    AUTO(Word) *words = xcalloc(COUNT(shell) + count + 1, sizeof *words);
    memcpy(words, shell, sizeof shell);
    memcpy(words + COUNT(shell), argv, count * sizeof *argv);

    AUTO(Word) *env = xcalloc(json_object_size(git->variables) + 1, sizeof *env);
    const char **next = env;
    JSON_EACH_MEMBER(name, entry, git->variables)
        *next++ = json_text(entry);

    AUTO(Buf) unwanted = buf_make(MIB);
    Buf *kept = output ?: &unwanted;
    AUTO(GitShare) share = {kept};
    git->share = &share;
    Process process = {
        .argv = words,
        .env = env,
        .timeout = MAX(git->deadline - clock_now(), 0),
        .stop = git->stop,
        .secrets = git->secrets,
        .supervise = supervise,
        .supervise_data = git,
    };
    int result = process_run(&process, kept, error);
    git->share = NULL;
    if (result == 0)
        return 0;
    if (share.exceeded || (git->origin && check_last_reply(git, error) < 0))
        return -1;
    return explain(argv[0], error);
}
