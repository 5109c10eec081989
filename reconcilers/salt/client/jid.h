/* Salt's job ids: a UTC time in 20 digits, and under `unique_jid` a process id. They sort by
 * age. */
#pragma once

#include "base/clock.h"

typedef struct {
    char text[40];
} Jid;

/* Empty unless `text` has the form of one. */
Jid jid_from(const char *text);
/* When it was given out, by the master's clock. */
bool jid_time(const char *jid, Usec *ret);
