/* A function that can fail returns a negative int and fills in an Error whose message is fit to
 * show a user. It does not also log it. */
#pragma once

#include "base/memory.h"

typedef enum {
    ERROR_NONE,
    ERROR_FAILED,      /* anything else; trying again may help */
    ERROR_INVALID,     /* the input is wrong or past a limit; trying again cannot help */
    ERROR_DENIED,      /* credentials or rights are missing or wrong */
    ERROR_NOT_FOUND,   /* it is not there */
    ERROR_EXISTS,      /* it is already there */
    ERROR_CONFLICT,    /* it changed since it was read */
    ERROR_UNREACHABLE, /* the request never left, so it had no effect */
    ERROR_NO_REPLY,    /* the request timed out or was cut, and may have had its effect */
    ERROR_CANCELLED,   /* the process is stopping */
} ErrorCode;

typedef struct {
    ErrorCode code;
    int line;   /* in the file that was being parsed, or 0 */
    int status; /* of the HTTP reply that was an error, or 0 */
    char message[1024];
} Error;

void error_set(Error *error, ErrorCode code, const char *pattern, ...) PRINTF(3, 4);
/* Sets "<message>: <the text of errno>", with the nearest code. */
void error_set_errno(Error *error, const char *pattern, ...) PRINTF(2, 3);
/* Turns the message into "<context>: <message>". */
void error_prefix(Error *error, const char *pattern, ...) PRINTF(2, 3);

/* The same, for `return fail(error, …)`. */
#define fail(...) (error_set(__VA_ARGS__), -1)
#define fail_errno(...) (error_set_errno(__VA_ARGS__), -1)
#define fail_within(...) (error_prefix(__VA_ARGS__), -1)
/* Fails with ERROR_INVALID, for a line of the file that is being parsed. */
#define fail_at(error, at, ...)                                                                    \
    (error_set((error), ERROR_INVALID, __VA_ARGS__), (error)->line = (at), -1)
