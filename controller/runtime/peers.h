/* Limits how many reconciles talk to each outside peer at once, so that a dead peer delays only its
 * own resources and is not flooded. Thread-safe.
 *
 * A peer has a few slots, and only one after a timeout. Once PEER_FAILURES_MAX tries in a row have
 * failed, its circuit breaker is open: it has one slot, and a pause follows each failure. The first
 * success closes the breaker, and all that wait then run. */
#pragma once

#include "base/clock.h"

#define PEER_SLOTS 4
/* Each peer has one slot of its own and borrows the rest from these, since every run that hangs
 * holds a thread, and perhaps a git process. */
#define PEER_SLOTS_SHARED 16

#define PEER_FAILURES_MAX 4
/* The pause doubles with each failure. */
#define PEER_PAUSE_FIRST (100 * MILLISECONDS)
#define PEER_PAUSE_LONGEST (3 * SECONDS)

typedef struct Peers Peers;

/* `wake` runs a key that waits for a slot, which must then claim or release. */
Peers *peers_new(void (*wake)(void *owner, const char *key));
void peers_free(Peers *peers);
DEFINE_AUTO(Peers, peers_free)

/* Takes a slot, or joins the line for one and returns false. A key has one peer at a time. */
bool peers_claim(Peers *peers, const char *peer, void *owner, const char *key);

/* Why a key is in line. */
typedef struct {
    Usec pause;           /* after which the key must claim again; NEVER if it will be woken */
    char *reason, *cause; /* NULL unless others have found the peer down while it waited */
    bool has_failed;      /* its own last try at this peer failed */
} PeerWait;

PeerWait peers_wait_of(Peers *peers, void *owner, const char *key);
void peer_wait_done(PeerWait *wait);
DEFINE_AUTO_VALUE(PeerWait, peer_wait_done)

typedef enum {
    PEER_NOT_CALLED,
    PEER_ANSWERED,
    PEER_FAILED, /* it answered that it is broken or overloaded */
    PEER_SILENT,
} PeerVerdict;

/* Call before releasing a slot after a failure. Those in line, of any namespace, are shown `cause`;
 * those of the same owner get `reason` too, which may be NULL. */
void peers_explain(Peers *peers, void *owner, const char *key, const char *reason,
                   const char *cause);

/* Passes the key's slot on, or takes it out of line. Call after each run that was not refused. */
void peers_release(Peers *peers, void *owner, const char *key, PeerVerdict verdict);
/* The same for a key that will not run again. */
void peers_forget(Peers *peers, void *owner, const char *key);

/* Whether the key's last try failed at a peer whose breaker is open. */
bool peers_is_down(Peers *peers, void *owner, const char *key);
