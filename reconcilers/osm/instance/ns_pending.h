/* A request to OSM that got no answer, and what may follow it. No I/O.
 *
 * Such a request may still arrive at any time. Repeating a creation is safe, as ns_create.h says.
 * So is repeating a termination: it names its instance, and does nothing to one that has ended. But
 * OSM can neither withdraw an action nor tell a repeated one from a new one, so none is repeated.
 */
#pragma once

#include "reconcilers/osm/instance/ns_step.h"

/* How long a request's effect is awaited, and another writer's undeployed record is left alone.
 * This only saves work: nothing is taken for lost when it has passed. */
#define NS_GRACE_PERIOD (10 * SECONDS)

/* Describes the step's request as `{type, sentAt, instanceId, after, memberIndex, kdu}`, where
 * `after` is the instance's newest operation. */
json_t *ns_pending_new(const NsStep *step, const NsFacts *facts);

/* Notes that OSM answered with an error. So the request cannot arrive later, though it may have had
 * an effect. */
void ns_pending_answered(json_t *pending);

/* The operation that the request has caused, or NULL. */
const json_t *ns_pending_effect(const json_t *pending, const NsFacts *facts);

typedef enum {
    NS_PENDING_OVER,    /* there is none, it has arrived, or it can have no effect */
    NS_PENDING_AWAITED, /* look again soon */
    NS_PENDING_UNKNOWN, /* it has left no trace, and may still arrive */
} NsPendingState;

NsPendingState ns_pending_state(const json_t *pending, const NsFacts *facts, Usec wall);
