/* Runs git and its helpers, without the configuration and credentials of whoever runs lastop, and
 * within limits of time, memory and file size. For the git_*.c files and git.c only.
 *
 * Secrets go in the environment and in files that exist only in memory. */
#pragma once

#include "base/buf.h"
#include "base/json.h"
#include "base/stop.h"

typedef struct Git Git;

/* All of its commands must end by `deadline`. */
Git *git_new(Usec deadline, const Stop *stop);
void git_free(Git *git);
DEFINE_AUTO(Git, git_free)

void git_set_variable(Git *git, const char *name, const char *value);
void git_configure(Git *git, const char *key, const char *value);
/* Keeps this text out of errors, should a server repeat it. */
void git_add_secret(Git *git, const char *secret);

typedef struct {
    char text[48];
} GitPath;

/* Makes a file in memory for commands to read. It lasts as long as `git`. */
MUST_CHECK int git_add_file(Git *git, const char *bytes, size_t size, GitPath *ret, Error *error);

/* For commands that talk HTTP to `origin`: fails while that server is throttled, and throttles it
 * if it refuses one of them with Retry-After. */
MUST_CHECK int git_honour_retry_after(Git *git, const char *origin, Error *error);

/* `output` may be NULL. Of the error's codes, ERROR_DENIED says that one side did not trust the
 * other, and ERROR_INVALID that a limit was passed. */
MUST_CHECK int git_run_argv(Git *git, Buf *output, Error *error, const char *const *argv);
#define git_run(git, output, error, ...)                                                           \
    git_run_argv(git, output, error, (const char *const[]){__VA_ARGS__, NULL})
