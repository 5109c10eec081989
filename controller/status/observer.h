/* Finds the starts and ends of operations between two versions of a status. Whatever tells of an
 * operation, such as a log line or an Event, hangs on this, so none of them can miss one. Pure. */
#pragma once

#include "controller/status/last_operation.h"

typedef enum {
    TRANSITION_STARTED,
    TRANSITION_ENDED,
} Transition;

/* `operation` is as the later status has it, so at its start it may have ended already. */
typedef void Observer(void *data, Transition transition, const Operation *operation);

/* Tells of each transition, oldest first. That includes those of operations which have moved to the
 * history meanwhile. Returns whether any operation has ended. */
bool observe_transitions(const json_t *before, const json_t *after, Observer *observer, void *data);
