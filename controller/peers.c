#include "controller/peers.h"

#include <utlist.h>

#include "base/hash.h"
#include "base/text.h"
#include "base/thread.h"

/* How long it is remembered that a peer, which nobody calls any more, was silent. */
#define MEMORY (10 * MINUTES)

typedef struct Peer {
    char *name;
    size_t holders;
    struct Claim *line;
    Usec silent_until;
    struct Peer *prev, *next;
} Peer;

typedef struct Claim {
    char *id;
    void *owner;
    char *key;
    Peer *peer;
    bool granted;
    struct Claim *prev, *next; /* in the peer's line */
    UT_hash_handle hh;
} Claim;

struct Peers {
    Mutex mutex;
    void (*wake)(void *owner, const char *key);
    Peer *peers;
    Claim *claims;
    size_t shared; /* slots in use, other than each peer's first */
};

static void claim_free(Claim *claim)
{
    free(claim->id);
    free(claim->key);
    free(claim);
}

static void peer_drop(Peers *peers, Peer *peer)
{
    DL_DELETE(peers->peers, peer);
    free(peer->name);
    free(peer);
}

Peers *peers_new(void (*wake)(void *owner, const char *key))
{
    return NEW(Peers, .mutex = MUTEX_INIT, .wake = wake);
}

void peers_free(Peers *peers)
{
    if (!peers)
        return;
    HASH_FREE_ALL(peers->claims, claim_free);
    while (peers->peers)
        peer_drop(peers, peers->peers);
    free(peers);
}

static bool is_silent(const Peer *peer)
{
    return clock_now() < peer->silent_until;
}

static bool has_room(const Peers *peers, const Peer *peer)
{
    return peer->holders == 0 ||
           (!is_silent(peer) && peer->holders < PEER_SLOTS && peers->shared < PEER_SLOTS_SHARED);
}

static void grant(Peers *peers, Claim *claim)
{
    claim->granted = true;
    peers->shared += claim->peer->holders++ > 0;
}

static Peer *peer_named(Peers *peers, const char *name)
{
    Peer *found = NULL;
    for (Peer *peer = peers->peers, *next; peer; peer = next) {
        next = peer->next;
        if (streq(peer->name, name))
            found = peer;
        else if (peer->holders == 0 && !is_silent(peer))
            peer_drop(peers, peer);
    }
    if (!found) {
        found = NEW(Peer, .name = xstrdup(name));
        DL_APPEND(peers->peers, found);
    }
    return found;
}

static Claim *find_claim(const Peers *peers, const char *id)
{
    Claim *claim = NULL;
    HASH_FIND_STR(peers->claims, id, claim);
    return claim;
}

static void withdraw(Peers *peers, Claim *claim)
{
    Peer *peer = claim->peer;
    if (claim->granted)
        peers->shared -= --peer->holders > 0;
    else
        DL_DELETE(peer->line, claim);
    HASH_DEL(peers->claims, claim);

    while (peer->line && has_room(peers, peer)) {
        Claim *first = peer->line;
        DL_DELETE(peer->line, first);
        grant(peers, first);
        peers->wake(first->owner, first->key);
    }
    claim_free(claim);
}

bool peers_claim(Peers *peers, const char *peer, void *owner, const char *key)
{
    AUTO(char) *id = format("%p/%s", owner, key);
    LOCKED(&peers->mutex);

    Claim *claim = find_claim(peers, id);
    if (claim && streq(claim->peer->name, peer))
        return claim->granted;
    if (claim)
        withdraw(peers, claim);

    claim = NEW(Claim, TAKE(id), owner, xstrdup(key), peer_named(peers, peer));
    HASH_ADD_STR(peers->claims, id, claim);
    if (has_room(peers, claim->peer))
        grant(peers, claim);
    else
        DL_APPEND(claim->peer->line, claim);
    return claim->granted;
}

void peers_release(Peers *peers, void *owner, const char *key, PeerVerdict verdict)
{
    AUTO(char) *id = format("%p/%s", owner, key);
    LOCKED(&peers->mutex);

    Claim *claim = find_claim(peers, id);
    if (!claim || !claim->granted)
        return;
    if (verdict != PEER_NOT_CALLED)
        claim->peer->silent_until = verdict == PEER_SILENT ? clock_now() + MEMORY : 0;
    withdraw(peers, claim);
}
