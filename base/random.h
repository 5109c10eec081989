/* Randomness, from the kernel. */
#pragma once

#include "base/clock.h"

typedef struct {
    char text[37];
} Uuid;

Uuid random_uuid(void);

/* `duration`, lengthened by up to `percent` of itself, so that many waiters drift apart. */
Usec random_jitter(Usec duration, int percent);
