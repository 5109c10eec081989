/* Gives git what a Secret holds for reaching a server. The keys are Flux's. For git.c only. */
#pragma once

#include "watch/source/git_command.h"
#include "watch/source/git_url.h"

/* `secret` is a Secret's data, or NULL. Passwords, tokens and client certificates go only to
 * `home`, the origin that the Secret was named for. The SSH key goes to any of known_hosts. */
MUST_CHECK int git_grant_access(Git *git, const GitUrl *url, const char *home, const json_t *secret,
                                Error *error);
