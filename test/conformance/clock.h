/* The fake behind clock_now and clock_wall. It stands still until it is advanced. */
#pragma once

#include "base/clock.h"

void clock_reset(void);
void clock_advance(Usec duration);
/* Since the reset. */
Usec clock_elapsed(void);
