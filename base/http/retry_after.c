#include "base/http/retry_after.h"

#include <curl/curl.h>
#include <strings.h>

#include "base/text.h"

/* NULL if the line is another header's. */
static const char *value_of(const char *line, const char *name)
{
    if (strncasecmp(line, name, strlen(name)) != 0)
        return NULL;
    return line + strlen(name) + strspn(line + strlen(name), " \t");
}

static Usec parse_date(const char *text)
{
    time_t seconds = curl_getdate(text, NULL);
    return MIN(MAX(seconds, 0), NEVER / SECONDS) * SECONDS;
}

void retry_after_read(RetryAfter *head, const char *line)
{
    const char *wait = value_of(line, "Retry-After:"), *date = value_of(line, "Date:");
    if (starts_with(line, "HTTP/"))
        *head = (RetryAfter){.status = (int)strtol(strchrnul(line, ' '), NULL, 10)};
    else if (date)
        head->date = parse_date(date);
    else if (wait && wait[strspn(wait, "0123456789. \t")] == '\0')
        head->seconds = (Usec)MIN(strtod(wait, NULL) * SECONDS, (double)RETRY_AFTER_MAX);
    else if (wait)
        head->until = parse_date(wait);
}

Usec retry_after_delay(const RetryAfter *head)
{
    Usec delay = head->until ? head->until - (head->date ?: clock_wall()) : head->seconds;
    return MIN(MAX(delay, 0), RETRY_AFTER_MAX);
}
