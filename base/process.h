/* Runs a program to its end, without a shell. */
#pragma once

#include <sys/types.h>

#include "base/buf.h"
#include "base/error.h"
#include "base/json.h"
#include "base/stop.h"

typedef struct {
    const char *const *argv; /* NULL-terminated; the program is looked for in PATH */
    const char *const *env;  /* its whole environment, NULL-terminated */
    Usec timeout;
    const Stop *stop;
    bool shares_stderr; /* it writes to our standard error, which the Error then does not quote */
    const json_t *secrets; /* to mask in the Error; may be NULL */

    /* If set, is called at least every 50 ms while the program runs, and ends it by failing. */
    int (*supervise)(void *data, pid_t pid, Error *error);
    void *supervise_data;
} Process;

/* Appends standard output to `output`. Fails unless the program exits with 0, quoting its standard
 * error. On a timeout, a stop or too much output, it is killed together with its children. */
MUST_CHECK int process_run(const Process *process, Buf *output, Error *error);
