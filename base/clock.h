/* Time has one type and one unit. */
#pragma once

#include "base/memory.h"

typedef int64_t Usec;

#define MILLISECONDS ((Usec)1000)
#define SECONDS (1000 * MILLISECONDS)
#define MINUTES (60 * SECONDS)
#define HOURS (60 * MINUTES)
#define NEVER INT64_MAX

/* For deadlines. It never steps, and keeps counting while the machine is suspended. */
Usec clock_now(void);
/* For timestamps: since the epoch. */
Usec clock_wall(void);

/* What is left until `deadline` in milliseconds, rounded up, as poll takes it. */
int clock_poll_timeout(Usec deadline);

/* Returned by value, so `time_text(t).text` lasts until the end of the statement. */
typedef struct {
    char text[64];
} TimeText;

/* RFC 3339 in UTC, as Kubernetes' Time and MicroTime. */
TimeText time_text(Usec wall);
TimeText time_text_micro(Usec wall);
bool time_parse(const char *text, Usec *ret);

/* Durations as Go writes them: "90s", "1h30m", "1.5s", "250ms". None is negative. */
TimeText duration_text(Usec duration);
bool duration_parse(const char *text, Usec *ret);
