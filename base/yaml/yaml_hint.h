/* Names the characters that editors, chats and web pages put into YAML, and that are hard to see.
 * For base/ only. A hint is a new string, or NULL if there is none, and quotes no value. */
#pragma once

#include "base/memory.h"

/* Lines count from 1, and columns from 0. */
typedef struct {
    int line, column;
    int context_line; /* where what was being read began, or 0 */
} YamlPlace;

/* For a syntax error in `text`, which unicode_plain_text made. The cause may be on an earlier line,
 * which it gives in `ret_line`. */
char *yaml_hint_for_error(const char *text, YamlPlace place, int *ret_line);

/* For an unquoted scalar that is valid YAML, but not what it looks like. `follows_key` tells that
 * it is a value on its key's line, where prose may hold any character. */
char *yaml_hint_for_scalar(const char *text, bool follows_key);
