/* Rations the reconciles that talk to each outside peer, so that a dead peer delays only its own
 * resources. A peer has a few slots, and only one while it is not answering. Thread-safe. */
#pragma once

#include "base/clock.h"

#define PEER_SLOTS 4
/* Each peer has one slot of its own and borrows the rest from these, since every run that hangs
 * holds a thread, and perhaps a git process. */
#define PEER_SLOTS_SHARED 16

typedef struct Peers Peers;

/* `wake` tells a key that it has been given the slot it waited for. */
Peers *peers_new(void (*wake)(void *owner, const char *key));
void peers_free(Peers *peers);
DEFINE_AUTO(Peers, peers_free)

/* Takes a slot, or joins the line for one and returns false. A key has one peer at a time. */
bool peers_claim(Peers *peers, const char *peer, void *owner, const char *key);

typedef enum {
    PEER_NOT_CALLED,
    PEER_ANSWERED,
    PEER_SILENT,
} PeerVerdict;

/* Passes the key's slot on, if it has one. Call after each of its runs. */
void peers_release(Peers *peers, void *owner, const char *key, PeerVerdict verdict);
