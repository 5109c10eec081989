/* The operator's log, on standard error: a fixed message, then pairs of strings.
 *
 *     log_info("package uploaded", "id", package->id, "revision", revision);
 *
 * A pair whose value is NULL or empty is left out. One entry is always one line. */
#pragma once

#include "base/memory.h"

typedef enum {
    LOG_LEVEL_DEBUG,
    LOG_LEVEL_INFO,
    LOG_LEVEL_WARN,
    LOG_LEVEL_ERROR,
} LogLevel;

/* Call these before any thread starts. They return false for a name they do not know. */
bool log_set_level(const char *name);    /* debug, info, warn, error */
bool log_set_encoding(const char *name); /* text, json */

void log_write(LogLevel level, const char *message, ...) __attribute__((sentinel));

#define log_debug(...) log_write(LOG_LEVEL_DEBUG, __VA_ARGS__, NULL)
#define log_info(...) log_write(LOG_LEVEL_INFO, __VA_ARGS__, NULL)
#define log_warn(...) log_write(LOG_LEVEL_WARN, __VA_ARGS__, NULL)
#define log_error(...) log_write(LOG_LEVEL_ERROR, __VA_ARGS__, NULL)
