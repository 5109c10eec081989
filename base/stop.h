/* A request to stop, which every blocking call in base/ listens for. Safe from any thread. */
#pragma once

#include "base/clock.h"

typedef struct Stop Stop;

Stop *stop_new(void);
void stop_free(Stop *stop);
DEFINE_AUTO(Stop, stop_free)

/* Cannot be undone. Safe in a signal handler. */
void stop_request(Stop *stop);

/* In the rest, NULL is a Stop that is never requested. */
bool stop_requested(const Stop *stop);
/* Readable from the request on. */
int stop_fd(const Stop *stop);
/* Sleeps for `duration`, which may be NEVER. Returns false if the stop cut it short. */
bool stop_sleep(const Stop *stop, Usec duration);
