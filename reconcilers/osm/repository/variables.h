/* `${NAME}` in ops files. `${NAME:=text}` gives a default, and `$${NAME}` stands for itself.
 *
 * A value must never change a file's structure, nor lose a digit. So only a plain word, or a number
 * that prints back the same, is written into the text, where YAML gives it a type. Any other value
 * gets a placeholder until the text is parsed. */
#pragma once

#include "base/json.h"

typedef struct {
    char *text;
    json_t *placeholders; /* [{name, line, value, ambiguous}]; no value if the variable has none */
} Expansion;

void expansion_done(Expansion *expansion);

/* `variables` maps names to strings. */
MUST_CHECK int variables_expand(Expansion *expansion, const char *text, const json_t *variables,
                                Error *error);

/* A copy of part of the parsed text, with the values in place of their placeholders. It fails, with
 * the line, at a variable that has no value, or whose unquoted "no" may or may not mean false. A
 * variable in a comment is not part of the parsed text, and so needs no value. */
MUST_CHECK int variables_fill(const Expansion *expansion, const json_t *parsed, json_t **ret,
                              Error *error);
