#include "base/clock.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <time.h>

#include "base/text.h"

#define DURATION_MAX (HOURS * 24 * 365 * 100)

static const struct {
    const char *suffix;
    Usec length;
} units[] = {{"h", HOURS}, {"m", MINUTES}, {"s", SECONDS}, {"ms", MILLISECONDS}};

static Usec read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * SECONDS + now.tv_nsec / 1000;
}

Usec clock_now(void)
{
    return read_clock(CLOCK_BOOTTIME);
}

Usec clock_wall(void)
{
    return read_clock(CLOCK_REALTIME);
}

int clock_poll_timeout(Usec deadline)
{
    Usec left = deadline - clock_now();
    return left <= 0 ? 0 : (int)MIN(left / MILLISECONDS + 1, INT_MAX);
}

TimeText time_text(Usec wall)
{
    TimeText result = {{0}};
    time_t seconds = wall / SECONDS;
    struct tm fields;
    (void)strftime(result.text, 32, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&seconds, &fields));
    return result;
}

TimeText time_text_micro(Usec wall)
{
    TimeText result = time_text(wall);
    (void)snprintf(strchrnul(result.text, 'Z'), 16, ".%06dZ", (int)(wall % SECONDS));
    return result;
}

/* Reads an optional ".123" as a part of `unit`. */
static Usec read_fraction(const char **text, Usec unit)
{
    Usec value = 0;
    if (**text == '.')
        for (++*text; isdigit((unsigned char)**text); ++*text) {
            unit /= 10;
            value += (**text - '0') * unit;
        }
    return value;
}

bool time_parse(const char *text, Usec *ret)
{
    struct tm fields = {0}, zone = {0};
    const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &fields);
    if (!rest)
        return false;
    Usec fraction = read_fraction(&rest, SECONDS);
    rest = strptime(rest, "%z", &zone);
    if (!rest || *rest)
        return false;
    *ret = (timegm(&fields) - zone.tm_gmtoff) * SECONDS + fraction;
    return true;
}

TimeText duration_text(Usec duration)
{
    TimeText result = {"0s"};
    size_t length = 0;
    for (size_t i = 0; i < COUNT(units); i++) {
        if (duration >= units[i].length)
            length += snprintf(result.text + length, sizeof result.text - length, "%lld%s",
                               (long long)(duration / units[i].length), units[i].suffix);
        duration %= units[i].length;
    }
    return result;
}

static Usec unit_length(const char *suffix, size_t size)
{
    for (size_t i = 0; i < COUNT(units); i++)
        if (strlen(units[i].suffix) == size && starts_with(suffix, units[i].suffix))
            return units[i].length;
    return 0;
}

bool duration_parse(const char *text, Usec *ret)
{
    Usec total = 0;
    if (!streq(text, "0"))
        do {
            const char *suffix = text + strspn(text, "0123456789.");
            size_t suffix_size = strcspn(suffix, "0123456789");
            Usec unit = unit_length(suffix, suffix_size);
            if (!unit || !isdigit((unsigned char)*text))
                return false;

            char *end = NULL;
            long long whole = strtoll(text, &end, 10);
            if (whole > (DURATION_MAX - total) / unit)
                return false;
            text = end;
            total += whole * unit + read_fraction(&text, unit);
            if (text != suffix)
                return false;
            text += suffix_size;
        } while (*text);
    *ret = total;
    return true;
}
