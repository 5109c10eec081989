/* Encrypts a text that only the lastop runner is to read.
 *
 * An envelope is three parts in base64, joined by dots: a new AES-256 key, encrypted with RSA-OAEP
 * and SHA-256; a nonce; and the text in AES-GCM, followed by its tag. */
#pragma once

#include "base/error.h"

/* `public_key` is in PEM. The envelope opens only together with the same `context`. */
MUST_CHECK int envelope_seal(const char *public_key, const char *context, const char *text,
                             char **ret, Error *error);
