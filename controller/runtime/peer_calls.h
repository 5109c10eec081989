/* Judges a peer by the HTTP requests of one run, so that no reconciler has to, and so that a
 * failure of Kubernetes is never held against the peer. */
#pragma once

#include "base/http/http.h"
#include "base/thread.h"
#include "controller/runtime/peers.h"

/* The longest backoff of a resource whose peer is down. */
#define PEER_PROBE_DELAY (10 * SECONDS)

/* The latest request to the peer. */
typedef struct {
    Mutex mutex; /* a run's helper threads note their requests too */
    bool called, silent;
    int status;
    char summary[256]; /* it quotes nothing of the reply, so any tenant may read it */
    bool kube_failed;  /* a request to Kubernetes has failed since, and none has succeeded */
} PeerCalls;

/* Forgets the requests so far. */
void peer_calls_reset(PeerCalls *calls);

/* The arguments are those of HttpHooks's `observe`. */
void peer_calls_note(PeerCalls *calls, const char *authority, const HttpReply *reply,
                     const Error *error);
void peer_calls_note_kube(PeerCalls *calls, const HttpReply *reply, const Error *error);

/* The peer has failed if the latest request got no reply, or 408, 429 or 5xx; or if the reconciler
 * found its reply of no use, as a proxy's 404 page is. `error` is the run's. */
PeerVerdict peer_calls_judge(const PeerCalls *calls, const Error *error, bool retries);
/* For work that failed, and may have reached the peer in another way than by these requests. */
PeerVerdict peer_calls_judge_failure(const PeerCalls *calls, const Error *error);

/* How soon to try again at the latest, if the peer is down. May be NEVER. */
Usec peer_calls_probe_delay(const PeerCalls *calls);
