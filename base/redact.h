/* Masks known secrets in text that a peer or a bundle wrote. */
#pragma once

#include "base/json.h"

#define MASK "***"
/* A shorter value cannot be told from ordinary text. */
#define SECRET_LENGTH_MIN 3

/* Adds each string and number within `value` to the array `secrets`. */
void secrets_add(json_t *secrets, const json_t *value);

/* Also finds a secret as programs print it: line by line, quoted for JSON, percent-encoded, or
 * anywhere within base64; and the start of one that text_clean has cut. Mask a text before cutting
 * it in any other way. Returns a new string. */
char *redact(const char *text, const json_t *secrets);
