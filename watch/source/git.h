/* Fetches one commit of a remote repository with the git command.
 *
 * Each fetch is shallow and starts from nothing, so no object, lock or setting passes from one to
 * another. Nothing in a repository is ever run. Calls block, and errors hold no credential. */
#pragma once

#include "base/json.h"
#include "base/stop.h"
#include "watch/source/git_url.h"
#include "watch/source/snapshot.h"

/* At all depths together. */
#define GIT_SUBMODULES_MAX 64

typedef struct {
    const GitUrl *url;
    const char *branch, *tag, *commit; /* at most one is not empty; the default is HEAD */
    bool submodules;
    const json_t *credentials; /* a Secret's data, or NULL */
    const json_t *signers;     /* the same; with NULL, signatures are not checked */
    Usec deadline;
    const Stop *stop;
} GitSource;

/* In hex. */
typedef struct {
    char text[65];
} GitHash;

/* Asks what the reference names now, without using the disk. */
MUST_CHECK int git_look_up(const GitSource *source, GitHash *ret, Error *error);

typedef struct {
    GitHash commit;
    bool untrusted; /* the failure is about the signature */
} GitResult;

/* Writes the files of what git_look_up gave. `result` is filled in on failure too. */
MUST_CHECK int git_fetch(const GitSource *source, const GitHash *wanted, SnapshotDraft *draft,
                         GitResult *result, Error *error);
