#pragma once

#include "base/memory.h"

char *base64_encode(const void *data, size_t size);

/* Ignores white space. Returns NULL if `text` is not base64. The result is NUL-terminated;
 * `ret_size` may be NULL. */
char *base64_decode(const char *text, size_t *ret_size);
