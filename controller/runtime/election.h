/* Leader election through a Lease, on a thread and a connection of its own. A process leads at most
 * once: having lost the Lease, it exits. */
#pragma once

#include "watch/kube/client.h"

typedef struct Election Election;

typedef struct {
    Credentials *credentials;
    const char *namespace, *name; /* of the Lease */
    Http *fenced;                 /* sends nothing while the Lease is overdue */

    /* These run on the election's thread. */
    void (*on_won)(void *data);
    void (*on_lost)(void *data);
    void *data;
} ElectionOptions;

/* What `options` points to must outlive the result. */
Election *election_start(const ElectionOptions *options);
/* Releases the Lease if it is held, so all work must have ended. Accepts NULL. */
void election_free(Election *election);
