/* Checks a commit's SSH or PGP signature. For git.c only. */
#pragma once

#include "watch/source/git_command.h"

/* Each value of `signers`, a Secret's data, is a PGP key ring, or lines of SSH public keys or of
 * ssh-keygen's allowed signers. ERROR_DENIED says that none of them made a good signature. */
MUST_CHECK int git_verify_commit(Git *git, const char *commit, const json_t *signers,
                                 const char *scratch, Error *error);
