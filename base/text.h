/* Strings. Those that reach Kubernetes must be valid UTF-8 and of bounded length. */
#pragma once

#include <string.h>

#include "base/memory.h"

#define ELLIPSIS "…"

static inline bool streq(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static inline bool is_empty(const char *text)
{
    return !text || !*text;
}

static inline const char *text_or(const char *text, const char *fallback)
{
    return is_empty(text) ? fallback : text;
}

bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);

/* Whether `item` is one of the entries of a comma-separated list. */
bool list_contains(const char *list, const char *item);

/* Removes white space from both ends, in place, and returns `text`. */
char *text_trim(char *text);
/* Puts its ASCII letters in lower case, likewise. */
char *text_lower(char *text);

/* A copy of at most `max` bytes that is safe to store and print. Invalid UTF-8 and control
 * characters other than tab and newline become U+FFFD; carriage returns go. A text that is too
 * long is cut between characters and ends in ELLIPSIS. */
char *text_clean(const char *text, size_t max);

/* A copy with each `old` replaced by `new`. */
char *text_replace(const char *text, const char *old, const char *new);

/* In lower case, with its dashes. */
bool text_is_uuid(const char *text);

/* Parses a whole string as a decimal number between `min` and `max`. */
bool text_to_int(const char *text, int64_t min, int64_t max, int64_t *ret);
