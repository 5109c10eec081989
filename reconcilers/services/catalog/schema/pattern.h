/* A schema's regular expressions, at a bounded cost. */
#pragma once

#include "base/error.h"

#define PATTERN_LENGTH_MAX 4096
#define PATTERN_HEAP_MAX (8 * MIB)

typedef enum {
    PATTERN_DIFFERS,
    PATTERN_MATCHES,
    PATTERN_UNDECIDED, /* it ran out of steps or memory, or does not compile */
} PatternVerdict;

MUST_CHECK int pattern_check(const char *pattern, Error *error);

/* Looks for the pattern anywhere in `text`, and takes what that cost off `steps_left`. */
PatternVerdict pattern_search(const char *pattern, const char *text, size_t size,
                              int64_t *steps_left);
