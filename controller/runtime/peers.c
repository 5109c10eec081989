#include "controller/runtime/peers.h"

#include <utlist.h>

#include "base/hash.h"
#include "base/json.h"
#include "base/text.h"
#include "base/thread.h"

/* How long it is remembered that a peer, which nobody calls any more, was failing. */
#define FAILURE_MEMORY (10 * MINUTES)
/* A shorter burst of failures is not shown to those in line. */
#define OUTAGE_MIN (2 * SECONDS)

typedef struct Peer {
    char *name;
    size_t holders;
    struct Claim *line;

    int failures; /* in a row; the next fields are about these */
    bool silent;
    Usec first_failed_at, last_failed_at, paused_until;
    char *cause, *reason;
    void *reason_owner;

    struct Peer *prev, *next;
} Peer;

typedef struct Claim {
    char *id;
    void *owner;
    char *key;
    Peer *peer;
    bool granted;
    bool saw_outage;           /* while in line */
    struct Claim *prev, *next; /* in the peer's line */
    UT_hash_handle hh;
} Claim;

struct Peers {
    Mutex mutex;
    void (*wake)(void *owner, const char *key);
    Peer *peers;
    Claim *claims;
    json_t *failed; /* the peer's name, by the id of each key whose last try failed */
    size_t shared;  /* slots in use, other than each peer's first */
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
    free(peer->cause);
    free(peer->reason);
    free(peer);
}

Peers *peers_new(void (*wake)(void *owner, const char *key))
{
    return NEW(Peers, .mutex = MUTEX_INIT, .wake = wake, .failed = json_object());
}

void peers_free(Peers *peers)
{
    if (!peers)
        return;
    HASH_FREE_ALL(peers->claims, claim_free);
    while (peers->peers)
        peer_drop(peers, peers->peers);
    json_decref(peers->failed);
    free(peers);
}

static bool is_breaker_open(const Peer *peer)
{
    return peer->failures >= PEER_FAILURES_MAX;
}

static bool has_room(const Peers *peers, const Peer *peer)
{
    if (peer->holders == 0)
        return clock_now() >= peer->paused_until;
    return !peer->silent && !is_breaker_open(peer) && peer->holders < PEER_SLOTS &&
           peers->shared < PEER_SLOTS_SHARED;
}

static bool is_forgettable(const Peer *peer)
{
    return peer->holders == 0 && !peer->line &&
           (peer->failures == 0 || clock_now() > peer->last_failed_at + FAILURE_MEMORY);
}

static Peer *find_peer(Peers *peers, const char *name)
{
    Peer *found = NULL;
    for (Peer *peer = peers->peers, *next; peer; peer = next) {
        next = peer->next;
        if (is_forgettable(peer))
            peer_drop(peers, peer);
        else if (streq(peer->name, name))
            found = peer;
    }
    return found;
}

static Peer *peer_named(Peers *peers, const char *name)
{
    Peer *peer = find_peer(peers, name);
    if (!peer) {
        peer = NEW(Peer, .name = xstrdup(name));
        DL_APPEND(peers->peers, peer);
    }
    return peer;
}

static char *id_of(const void *owner, const char *key)
{
    return format("%p/%s", owner, key);
}

static Claim *find_claim(const Peers *peers, const void *owner, const char *key)
{
    AUTO(char) *id = id_of(owner, key);
    Claim *claim = NULL;
    HASH_FIND_STR(peers->claims, id, claim);
    return claim;
}

static bool has_failed(const Peers *peers, const Claim *claim)
{
    return streq(json_text(json_object_get(peers->failed, claim->id)), claim->peer->name);
}

/* Gives out the free slots. `running` is a claim that needs no waking, or NULL. */
static void serve_line(Peers *peers, Peer *peer, const Claim *running)
{
    while (peer->line && has_room(peers, peer)) {
        Claim *first = peer->line;
        DL_DELETE(peer->line, first);
        first->granted = true;
        peers->shared += peer->holders++ > 0;
        if (first != running)
            peers->wake(first->owner, first->key);
    }
}

static void withdraw(Peers *peers, Claim *claim)
{
    Peer *peer = claim->peer;
    if (claim->granted)
        peers->shared -= --peer->holders > 0;
    else
        DL_DELETE(peer->line, claim);
    HASH_DEL(peers->claims, claim);
    claim_free(claim);
    serve_line(peers, peer, NULL);

    /* There is no timer here: the first in line learns of the pause, and comes back at its end. */
    if (peer->line && peer->holders == 0)
        peers->wake(peer->line->owner, peer->line->key);
}

/* The failures may come from some resources' own settings, such as a wrong CA. So while the breaker
 * is open, a key that has not failed goes first. */
static Claim *join_line(Peers *peers, Peer *peer, void *owner, const char *key)
{
    Claim *claim = NEW(Claim, id_of(owner, key), owner, xstrdup(key), peer);
    HASH_ADD_STR(peers->claims, id, claim);
    if (is_breaker_open(peer) && !has_failed(peers, claim))
        DL_PREPEND(peer->line, claim);
    else
        DL_APPEND(peer->line, claim);
    return claim;
}

bool peers_claim(Peers *peers, const char *peer, void *owner, const char *key)
{
    LOCKED(&peers->mutex);
    Claim *claim = find_claim(peers, owner, key);
    if (claim && !streq(claim->peer->name, peer))
        withdraw(peers, TAKE(claim));
    if (!claim)
        claim = join_line(peers, peer_named(peers, peer), owner, key);
    serve_line(peers, claim->peer, claim);
    return claim->granted;
}

PeerWait peers_wait_of(Peers *peers, void *owner, const char *key)
{
    LOCKED(&peers->mutex);
    const Claim *claim = find_claim(peers, owner, key);
    PeerWait wait = {.pause = NEVER};
    if (!claim || claim->granted)
        return wait;

    const Peer *peer = claim->peer;
    if (claim == peer->line && peer->holders == 0)
        wait.pause = MAX(peer->paused_until - clock_now(), 0);
    if (claim->saw_outage && is_breaker_open(peer)) {
        const char *reason = peer->reason_owner == owner ? peer->reason : NULL;
        wait.reason = xstrdup(text_or(reason, "PeerUnavailable"));
        wait.cause = peer->cause ? xstrdup(peer->cause) : format("%s keeps failing", peer->name);
    }
    wait.has_failed = has_failed(peers, claim);
    return wait;
}

void peer_wait_done(PeerWait *wait)
{
    free(wait->reason);
    free(wait->cause);
}

void peers_explain(Peers *peers, void *owner, const char *key, const char *reason,
                   const char *cause)
{
    LOCKED(&peers->mutex);
    const Claim *claim = find_claim(peers, owner, key);
    if (!claim)
        return;
    replace_string(&claim->peer->cause, xstrdup(cause));
    replace_string(&claim->peer->reason, reason ? xstrdup(reason) : NULL);
    claim->peer->reason_owner = owner;
}

/* Those that have not tried for themselves run once, to say in their status why they wait. */
static void announce_outage(Peers *peers, Peer *peer)
{
    for (Claim *claim = peer->line; claim; claim = claim->next) {
        if (!claim->saw_outage && !has_failed(peers, claim))
            peers->wake(claim->owner, claim->key);
        claim->saw_outage = true;
    }
}

static void note_failure(Peers *peers, const Claim *claim, PeerVerdict verdict)
{
    Peer *peer = claim->peer;
    Usec now = clock_now();
    json_object_set_new_nocheck(peers->failed, claim->id, json_string_nocheck(peer->name));
    if (peer->failures++ == 0)
        peer->first_failed_at = now;
    peer->last_failed_at = now;
    peer->silent = verdict == PEER_SILENT;
    if (!is_breaker_open(peer))
        return;

    int doublings = MIN(peer->failures - PEER_FAILURES_MAX, 16);
    peer->paused_until = now + MIN(PEER_PAUSE_FIRST << doublings, PEER_PAUSE_LONGEST);
    if (now - peer->first_failed_at >= OUTAGE_MIN)
        announce_outage(peers, peer);
}

static void note_success(Peers *peers, const Claim *claim)
{
    Peer *peer = claim->peer;
    if (has_failed(peers, claim))
        json_object_del(peers->failed, claim->id);
    peer->failures = 0;
    peer->silent = false;
    peer->paused_until = 0;
    replace_string(&peer->cause, NULL);
}

void peers_release(Peers *peers, void *owner, const char *key, PeerVerdict verdict)
{
    LOCKED(&peers->mutex);
    Claim *claim = find_claim(peers, owner, key);
    if (!claim)
        return;
    if (claim->granted && verdict == PEER_ANSWERED)
        note_success(peers, claim);
    else if (claim->granted && verdict != PEER_NOT_CALLED)
        note_failure(peers, claim, verdict);
    withdraw(peers, claim);
}

void peers_forget(Peers *peers, void *owner, const char *key)
{
    peers_release(peers, owner, key, PEER_NOT_CALLED);
    AUTO(char) *id = id_of(owner, key);
    LOCKED(&peers->mutex);
    json_object_del(peers->failed, id);
}

bool peers_is_down(Peers *peers, void *owner, const char *key)
{
    AUTO(char) *id = id_of(owner, key);
    LOCKED(&peers->mutex);
    const json_t *name = json_object_get(peers->failed, id);
    const Peer *peer = name ? find_peer(peers, json_text(name)) : NULL;
    return peer && is_breaker_open(peer);
}
