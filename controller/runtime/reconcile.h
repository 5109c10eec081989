/* One run of a reconciler: what it is given, what it can ask for, and how it ends.
 *
 * A reconciler is straight-line code on a worker thread. It may block on requests, but never waits
 * for a pod, a job or a peer's asynchronous operation. When it returns, its draft is saved. */
#pragma once

#include "base/http/throttle.h"
#include "controller/operation/engine.h"
#include "controller/runtime/manager.h"
#include "controller/runtime/peer_calls.h"

/* The reason of a resource that waits for a peer's Retry-After. */
#define THROTTLED "Throttled"

struct Reconcile {
    const Resource *resource;
    const char *key, *namespace, *name;
    json_t *object;     /* from the cache; it lasts for the run and does not follow later edits */
    const json_t *spec; /* of `object` */
    Status status;
    Error error; /* for the calls that it makes, and for outcome_retry */

    void *data; /* the ControllerSpec's */
    Manager *manager;
    Kube *kube;
    Http *http; /* for peers */

    KeyMemory *memory; /* from its earlier runs */
    Controller *controller;
    bool has_peer, in_line;
    char *peer;        /* the one that it claimed last, or NULL */
    Throttle throttle; /* that peer's, as it was then */
    PeerCalls calls;
    _Atomic bool moved; /* its namespace has left this shard, so the run sends nothing more */
};

/* These read a watched kind from the cache, and run this reconciler again when the answer changes.
 * The first gives a new object or NULL, the second a new array. */
json_t *reconcile_get(Reconcile *r, Ref ref);
json_t *reconcile_select(Reconcile *r, const Resource *resource, const Index *index,
                         const char *value);
/* How many reconcile_select would give, without parsing them. */
size_t reconcile_count(Reconcile *r, const Resource *resource, const Index *index,
                       const char *value);

/* Whether this shard serves a namespace other than the run's own. Runs this reconciler again when
 * the answer changes. */
bool reconcile_serves(Reconcile *r, const char *namespace);

/* Call before the first request to an outside peer, such as "osm.example:9999". If it returns
 * false, return outcome_unchanged(): the reconciler runs again when it is its turn, and the
 * peer's Retry-After has passed. How the run's requests end counts for or against the peer; see
 * peer_calls_judge. Give them the same name as their `peer`. */
MUST_CHECK bool reconcile_claim_peer(Reconcile *r, const char *peer);
/* Gives the slot up before the run ends. If the work `failed`, r->error says how, and that is what
 * judges a peer that a child process talked to. */
void reconcile_release_peer(Reconcile *r, bool failed);
/* The same with a verdict of the caller's. `reason` is as in peers_explain. */
void reconcile_release_slot(Reconcile *r, PeerVerdict verdict, const char *reason);

/* status_save, with the error in r->error. */
MUST_CHECK int reconcile_save(Reconcile *r);

/* An Event, for what is not an operation's start or end or a stall. */
void reconcile_event(Reconcile *r, EventType type, const char *reason, const char *pattern, ...)
    PRINTF(4, 5);

/* An outcome sets the resource's conditions and decides when it runs next. Whatever the outcome, it
 * runs again when its spec or metadata changes, or something that it read with reconcile_get or
 * reconcile_select. */

/* All is as the spec asks. */
Outcome outcome_ready(Reconcile *r, const char *reason, const char *pattern, ...) PRINTF(3, 4);

/* Work is under way, or waits for something that the message names. */
Outcome outcome_waiting(Reconcile *r, const char *reason, const char *pattern, ...) PRINTF(3, 4);

/* Nothing more can be done until someone changes something. */
Outcome outcome_stalled(Reconcile *r, const char *reason, const char *pattern, ...) PRINTF(3, 4);

/* Shows r->error and tries again, with backoff. A conflict or a shutdown is not shown. */
Outcome outcome_retry(Reconcile *r, const char *reason);

/* Stalls on ERROR_INVALID, and retries anything else. */
Outcome outcome_from_error(Reconcile *r, const char *reason);

/* Repeats what `lastOperation` says: waiting while it runs, ready on success, else stalled. */
Outcome outcome_of_operation(Reconcile *r);

/* What the engine has made of a run: a retry if it has failed, and otherwise the conditions that it
 * has set. Once a job has ended, the reconciler runs again at once. */
Outcome outcome_of_engine(Reconcile *r, EngineResult result);

/* Leaves the conditions as the draft has them. */
Outcome outcome_unchanged(void);

/* The same outcome, but running again within `delay`. */
Outcome outcome_after(Outcome outcome, Usec delay);
