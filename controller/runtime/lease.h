/* The rules of a Lease, as client-go has them, with no sockets and no clock. */
#pragma once

#include "base/clock.h"
#include "base/json.h"

#define LEASE_DURATION (15 * SECONDS)
/* A leader that has not renewed for this long stops, well before anyone may take over. */
#define LEASE_RENEW_DEADLINE (10 * SECONDS)

/* Another machine's timestamps are never compared with our clock. What counts is for how long we
 * have seen the record unchanged. */
typedef struct {
    json_t *spec;
    Usec since;
} ObservedLease;

void observed_lease_done(ObservedLease *observed);
DEFINE_AUTO_VALUE(ObservedLease, observed_lease_done)

/* Notes the Lease as read at `now`, and returns whether `identity` may write itself into it. */
bool lease_is_available(const json_t *lease, const char *identity, ObservedLease *observed,
                        Usec now);

/* These change the Lease in place. */
void lease_hold(json_t *lease, const char *identity, Usec wall);
void lease_release(json_t *lease);
