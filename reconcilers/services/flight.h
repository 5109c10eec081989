/* What is kept in memory of each running operation, so that following it costs no request. Losing
 * any of it does no harm. Thread-safe. */
#pragma once

#include "reconcilers/services/record.h"

typedef struct {
    Record record;
    bool untouched;  /* this process began it, and has sent nothing yet */
    Usec not_before; /* by clock_now: when the back end may next be called */
    int setbacks;    /* failed attempts at mitigation */
} Flight;

void flight_free(Flight *flight);
DEFINE_AUTO(Flight, flight_free)

typedef struct Flights Flights;

Flights *flights_new(void);
void flights_free(Flights *flights);

/* A resource's reconciler takes its flight out, if there is one, and may put it back. */
Flight *flights_take(Flights *flights, const Resource *resource, const char *key);
void flights_put(Flights *flights, const Resource *resource, const char *key, Flight *owned);
