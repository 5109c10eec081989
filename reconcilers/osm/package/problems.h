/* What is wrong with a repository's files, by file and line. */
#pragma once

#include "base/error.h"

typedef enum {
    PROBLEM_ERROR,
    PROBLEM_WARNING,
} Severity;

typedef struct {
    Severity severity;
    char *path; /* in the source; "" for the whole */
    int line;   /* or 0 */
    char *message;
} Problem;

typedef struct {
    Problem *items;
    size_t count;
} Problems;

void problems_done(Problems *problems);
DEFINE_AUTO_VALUE(Problems, problems_done)

/* The result is borrowed until the next addition. Once there are very many, a warning is dropped,
 * and an error takes the last place. */
const Problem *problems_add(Problems *problems, Severity severity, const char *path, int line,
                            const char *pattern, ...) PRINTF(5, 6);
const Problem *problems_add_error(Problems *problems, const char *path, const Error *error);

size_t problems_count(const Problems *problems, Severity severity);
/* NULL if there is none. */
const Problem *problems_first(const Problems *problems, Severity severity);

/* "path:line: message", as compilers write it. */
char *problem_text(const Problem *problem);
