/* A controller: one kind's work queue, and the workers that run its reconciler. Thread-safe. */
#pragma once

#include "controller/runtime/key_memory.h"
#include "controller/runtime/queue.h"
#include "watch/kube/cache.h"
#include "watch/kube/resource.h"

typedef struct Controller Controller;
typedef struct Manager Manager;
typedef struct Reconcile Reconcile;

typedef enum {
    OUTCOME_DONE,
    OUTCOME_RETRY,
    OUTCOME_STALLED,
    OUTCOME_POSTPONED, /* set by the runtime, for a run that had to wait its turn */
} OutcomeKind;

/* How a run of a reconciler ends. */
typedef struct {
    OutcomeKind kind;
    Usec after; /* runs again no later than this; may be NEVER */
} Outcome;

typedef struct {
    const char *name; /* in metrics; lower case */
    const Resource *resource;
    Outcome (*reconcile)(Reconcile *r);
    /* Runs instead for a key whose object is gone, to drop what is kept in memory. Optional. */
    void (*forget)(void *data, const char *key);
    void *data;
    bool has_no_status;  /* the kind is not ours, so outcomes are not written to it */
    bool in_every_shard; /* it gets the keys of namespaces that this shard does not serve, too */
} ControllerSpec;

/* Runs the reconciler on this key soon. */
void controller_wake(Controller *controller, const char *key);

/* The rest is for the runtime itself. */

/* Runs the controller's reconciler on one key. */
typedef Outcome Runner(Controller *controller, const char *key, bool *ret_had_peer);

/* `cache` is that of the spec's kind. */
Controller *controller_new(Manager *manager, Cache *cache, const ControllerSpec *spec,
                           Runner *runner, int concurrency);
void controller_free(Controller *controller);

const ControllerSpec *controller_spec(const Controller *controller);
Manager *controller_manager(const Controller *controller);

/* Gives what is remembered of a key, which may be nothing yet. A run then gives it back or frees
 * it. */
KeyMemory *controller_take_memory(Controller *controller, const char *key);
void controller_return_memory(Controller *controller, KeyMemory *owned);

/* Queues every cached object, those in mid-operation first. Until then, keys are ignored. */
void controller_start(Controller *controller);
/* Queues the cached objects behind live changes: all, or those of one namespace. */
void controller_resync(Controller *controller, const char *namespace);
/* Starts no more runs. */
void controller_close(Controller *controller);
/* Returns once no run is left, or at `deadline`. */
void controller_drain(Controller *controller, Usec deadline);

/* Wakes `key` at the next change of what a lookup gives. Without an index, `value` is a key. */
void controller_wait_for(Controller *controller, const char *key, const Resource *resource,
                         const Index *index, const char *value);
void controller_on_change(Controller *controller, const Resource *resource, const Cache *cache,
                          const Change *change);

/* Stops counting the calling worker, which may now block on a peer, for the rest of its run. */
void controller_leave_pool(Controller *controller);

/* Brings its gauges up to date. */
void controller_measure(Controller *controller);
