#include "controller/runtime/peer_calls.h"

#include <stdio.h>

void peer_calls_reset(PeerCalls *calls)
{
    calls->called = calls->silent = calls->kube_failed = false;
    calls->status = 0;
}

static bool is_silence(const Error *error)
{
    return error->code == ERROR_NO_REPLY || error->code == ERROR_UNREACHABLE;
}

void peer_calls_note(PeerCalls *calls, const char *authority, const HttpReply *reply,
                     const Error *error)
{
    bool silent = error && is_silence(error);
    if (error && !silent)
        return;

    LOCKED(&calls->mutex);
    calls->called = true;
    calls->silent = silent;
    calls->status = reply->status;
    calls->kube_failed = false;
    if (silent)
        (void)snprintf(calls->summary, sizeof calls->summary, "%.255s", error->message);
    else
        (void)snprintf(calls->summary, sizeof calls->summary, "%s answers HTTP %d%s", authority,
                       reply->status, http_succeeded(reply) ? ", but not as expected" : "");
}

void peer_calls_note_kube(PeerCalls *calls, const HttpReply *reply, const Error *error)
{
    LOCKED(&calls->mutex);
    calls->kube_failed = error || !http_succeeded(reply);
}

PeerVerdict peer_calls_judge(const PeerCalls *calls, const Error *error, bool retries)
{
    if (!calls->called)
        return PEER_NOT_CALLED;
    if (calls->silent)
        return PEER_SILENT;
    if (calls->status == 408 || calls->status == 429 || calls->status >= 500)
        return PEER_FAILED;

    /* If the run is not retried, `error` may be left from a failure that it has handled. */
    bool blames_reply = error->code == ERROR_FAILED && !calls->kube_failed;
    return blames_reply && (retries || calls->status >= 300) ? PEER_FAILED : PEER_ANSWERED;
}

PeerVerdict peer_calls_judge_failure(const PeerCalls *calls, const Error *error)
{
    if (calls->called || calls->kube_failed)
        return peer_calls_judge(calls, error, true);
    if (is_silence(error))
        return PEER_SILENT;
    return error->code == ERROR_FAILED ? PEER_FAILED : PEER_ANSWERED;
}

Usec peer_calls_probe_delay(const PeerCalls *calls)
{
    /* Retrying sooner will not cure a reply that we cannot use, and could lock an account. */
    if (calls->status / 100 == 2 || calls->status == 401 || calls->status == 403)
        return NEVER;
    return PEER_PROBE_DELAY;
}
