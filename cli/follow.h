/* A resource's state in a few words, and --wait. */
#pragma once

#include "cli/client.h"

/* Its strings are borrowed from the object. */
typedef struct {
    const char *state; /* its operation's, or else Ready, Stalled or Waiting */
    int progress;      /* or NO_PROGRESS */
    const char *message;
    bool running;
} DisplayState;

DisplayState display_state_of(const json_t *object);

typedef struct {
    bool wanted;
    Usec timeout;
} Wait;

#define WAIT_FLAGS(wait)                                                                           \
    {"wait", NULL, "Follow the operation, and fail if it does", 'w', .on = &(wait).wanted},        \
    {                                                                                              \
        "timeout", "DURATION", "With --wait, give up after this long; the operation goes on",      \
            .duration = &(wait).timeout, .needs = "--wait"                                         \
    }

/* Reports an object that was just created. With --wait, prints its steps until it is ready. */
MUST_CHECK int follow_creation(const Client *client, Wait wait, const Resource *resource,
                               const json_t *object, Error *error);

/* Deletes an object and reports that. With --wait, prints its steps until it is gone. */
MUST_CHECK int follow_deletion(const Client *client, Wait wait, const Resource *resource,
                               const json_t *object, Error *error);
