/* A git checkout that someone else has made on this machine. */
#pragma once

#include "base/error.h"
#include "base/stop.h"

/* Gives where the checkout at `top` came from, as "host/path", or NULL if it has no remote. That is
 * its remote `origin`, or else its first, without the scheme, the credentials and ".git", so that
 * clones by HTTPS and by SSH agree. */
MUST_CHECK int git_checkout_remote(const char *top, const Stop *stop, char **ret, Error *error);
