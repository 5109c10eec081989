/* The lock that lets one action of a cluster run at a time, and the queue for it. Pure.
 *
 * The cluster's reconciler alone grants the lock, by writing `status.currentAction`, and takes
 * it back only from an action that can never run again. So however stale a cache is, two actions
 * never both see their own name there. */
#pragma once

#include "base/clock.h"
#include "base/json.h"

#define PENDING_ACTIONS_SHOWN 50
#define RECENT_ACTIONS_MAX 10

/* Its place among the actions of the same second: the resourceVersion that it was first seen at. */
int64_t action_sequence(const json_t *action);

bool lock_is_held_by(const json_t *cluster, const json_t *action);
/* Whether it has ended badly, and nobody has acknowledged that. */
bool action_awaits_acknowledgement(const json_t *action);
/* Whether that stops the later actions. A preview has changed nothing, so it does not. */
bool action_holds_queue(const json_t *action);

/* An action that came from a backup starts no step, but needs the lock to learn how it ended and
 * what there is to clean up. So these two overlook its `cancel` and its `notAfter`. */

/* Whether it is cancelled or deleted, and so can end without the lock. */
bool action_needs_no_lock(const json_t *action, const json_t *status);
/* How long until spec.notAfter; NEVER without one. */
Usec action_window_left(const json_t *spec, const json_t *status, Usec wall);

/* Brings currentAction, pendingActions and recentActions of a cluster's status in line with its
 * actions. Returns when, by clock_wall, a scheduled action is due, or NEVER. */
Usec lock_update(json_t *status, const json_t *actions, bool suspended, Usec wall);
