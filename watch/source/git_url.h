/* The addresses of git repositories that may be fetched: https://, http://, ssh:// and
 * user@host:path. Local paths, other transports and credentials in the address are refused. */
#pragma once

#include "base/error.h"

typedef struct {
    char *text;
    const char *path; /* the end of `text`, without the "/" or ":" before it */
    char *origin;     /* "https://host:443", in lower case */
    bool ssh;
} GitUrl;

/* Errors never quote the address, which may hold a password. */
MUST_CHECK int git_url_parse(const char *text, GitUrl *ret, Error *error);
/* The same for a submodule's, which may start with "./" or "../". */
MUST_CHECK int git_url_resolve(const GitUrl *base, const char *text, GitUrl *ret, Error *error);

void git_url_done(GitUrl *url);
DEFINE_AUTO_VALUE(GitUrl, git_url_done)
