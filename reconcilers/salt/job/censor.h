/* Makes Salt's words, which may echo the pillar, fit to show. Pure. */
#pragma once

#include "base/json.h"

#define TRACEBACK "Traceback (most recent call last):"
#define WITHHELD "(withheld: a Secret of pillarFrom has changed)"

typedef struct {
    const json_t *secrets;
    bool withhold; /* the secrets are not known, so nothing is quoted */
} Censor;

/* Each gives a new string of one line and about `max` bytes. */

/* The beginning of a text. */
char *censor_quote(Censor censor, const char *text, size_t max);
/* The end, for a command's output. */
char *censor_tail(Censor censor, const char *text, size_t max);
/* The beginning, but with only the exception in place of a Python traceback. */
char *censor_error(Censor censor, const char *text, size_t max);
