/* A git checkout that someone else has made on this machine. */
#pragma once

#include "base/error.h"
#include "base/stop.h"

/* The top of the checkout that holds an absolute, real path, as a new string, or NULL. */
char *git_checkout_top(const char *path);

/* Gives where the checkout came from, as "host/path": its remote `origin`, or else its first, less
 * the scheme, the credentials and ".git". So clones by HTTPS and by SSH agree. NULL if it has no
 * remote. */
MUST_CHECK int git_checkout_remote(const char *top, const Stop *stop, char **ret, Error *error);
