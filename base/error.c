#include "base/error.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"

static void set_message(Error *error, const char *message)
{
    AUTO(char) *clean = text_clean(message, sizeof error->message - 1);
    memcpy(error->message, clean, strlen(clean) + 1);
}

void error_set(Error *error, ErrorCode code, const char *pattern, ...)
{
    AUTO(char) *message = FORMAT_ARGUMENTS(pattern);
    *error = (Error){.code = code};
    set_message(error, message);
}

static ErrorCode code_of_errno(int number)
{
    switch (number) {
    case ENOENT:
    case ENOTDIR:
        return ERROR_NOT_FOUND;
    case EACCES:
    case EPERM:
        return ERROR_DENIED;
    case EEXIST:
        return ERROR_EXISTS;
    default:
        return ERROR_FAILED;
    }
}

void error_set_errno(Error *error, const char *pattern, ...)
{
    int number = errno;
    AUTO(char) *context = FORMAT_ARGUMENTS(pattern);
    char words[128];
    error_set(error, code_of_errno(number), "%s: %s", context,
              strerror_r(number, words, sizeof words));
}

void error_prefix(Error *error, const char *pattern, ...)
{
    AUTO(char) *context = FORMAT_ARGUMENTS(pattern);
    AUTO(char) *message = format("%s: %s", context, error->message);
    set_message(error, message);
}
