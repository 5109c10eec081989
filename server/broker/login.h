/* Basic authentication against a directory with the files `username` and `password`, as a mounted
 * Secret has them. For one thread. */
#pragma once

#include "base/clock.h"
#include "base/digest.h"
#include "base/error.h"

typedef struct {
    const char *directory;
    Digest expected; /* of "username:password" */
    Usec read_at;
    bool unreadable;
} Login;

MUST_CHECK int login_load(Login *login, Error *error);

/* Whether an Authorization header is right. It follows changes to the files within a second; while
 * they are unusable, the last good pair holds. */
bool login_accepts(Login *login, const char *authorization);
