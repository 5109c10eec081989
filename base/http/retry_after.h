/* Reads Retry-After from the headers of an HTTP reply, as a number of seconds or as a date. */
#pragma once

#include "base/clock.h"

/* A longer wait is cut to this, so that a peer's mistake does not last until a restart. */
#define RETRY_AFTER_MAX (60 * MINUTES)

/* It starts zeroed. */
typedef struct {
    int status;
    Usec seconds;     /* if the header is a number */
    Usec until, date; /* if it is a date: that, and the reply's Date */
} RetryAfter;

/* Takes one header line, without its line break. A status line begins a new reply. */
void retry_after_read(RetryAfter *head, const char *line);

/* 0 if the header is absent, malformed or past. A date counts from the reply's own Date, so the two
 * clocks need not agree. */
Usec retry_after_delay(const RetryAfter *head);
