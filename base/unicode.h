/* Text files as editors save them. */
#pragma once

#include "base/memory.h"

/* UTF-8, or UTF-16 with a byte order mark, as UTF-8 with no mark and "\n" for every line end.
 * A NUL or a broken UTF-16 character becomes the control character SUB, which YAML and JSON refuse,
 * so that a damaged file does not pass for a shorter one. */
NEVER_NULL char *unicode_plain_text(const char *bytes, size_t size);
