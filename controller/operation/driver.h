/* What the engine needs from the code that speaks to one peer.
 *
 * A job is one request with an effect, such as a pod, an OSM operation or a Salt job. An operation
 * has one job at a time. A driver never decides whether a job may be sent. It may edit the draft of
 * status, but never saves it. A crash, a lost reply or a failed write repeats a call, so all but
 * `start` must be safe to repeat. No call waits for the job. */
#pragma once

#include "base/clock.h"
#include "base/json.h"

/* What may follow a request whose fate is not known. Such a request can still arrive later. */
typedef enum {
    RESEND_ALWAYS,    /* a repeat does no harm; `find` only saves work, and may be NULL */
    RESEND_IF_ABSENT, /* the peer drops a repeat for as long as `find` can still see the first */
    RESEND_NEVER,     /* the peer would run both, so only a person may decide */
} Resend;

/* Those from REPORT_SUCCEEDED on are endings. */
typedef enum {
    REPORT_NO_NEWS,     /* the peer was not asked, as when reconcile_claim_peer said no */
    REPORT_BLOCKED,     /* it cannot be asked; `reason` and `description` say why */
    REPORT_READY,       /* from `prepare`: the job can be sent */
    REPORT_UNCONFIRMED, /* the request has left, and the peer does not show the job yet */
    REPORT_ABSENT,      /* the peer has no trace of it; `description` is for if that is the end */
    REPORT_RUNNING,
    REPORT_SUCCEEDED,
    REPORT_FAILED,
    REPORT_CANCELLED,
    REPORT_UNKNOWN, /* it is over for us, but what it did or still does is not known */
} ReportState;

/* For `again_in`, where 0 means that there is no hurry. */
#define AT_ONCE 1

/* It starts zeroed, and owns what is put in it. Texts need not be masked or clean. */
typedef struct {
    ReportState state;
    const char *reason; /* one CamelCase word, also for a call that fails; there are defaults */
    char *description;  /* may start with a percentage; while it runs, NULL keeps the last one */
    bool no_effect;     /* it is certain that the request has had none, and never will */

    json_t *handle;   /* when the job is first seen running: whatever `poll` will need */
    const char *type; /* from `find`, if what it found may not be of the operation's type */

    Usec again_in; /* call again within this; 0 leaves it to what the reconciler watches */
    Usec hold_off; /* call again after this and no sooner, as for Retry-After */
    Usec deadline; /* by clock_wall: when the peer's own time limit for the job passes, or 0 */
} Report;

static inline void report_done(Report *report)
{
    free(report->description);
    json_decref(report->handle);
}
DEFINE_AUTO_VALUE(Report, report_done)

static inline bool report_has_ended(const Report *report)
{
    return report->state >= REPORT_SUCCEEDED;
}

/* Returns -1, with the engine's error set, only if trying again may help. */
typedef int DriverCall(void *job, Report *report);

typedef struct {
    Resend resend;
    /* Whatever can refuse or delay the job, before its intent is stored. Optional. */
    DriverCall *prepare;
    /* Sends the request. A failure leaves the job in doubt, unless it sets `no_effect`. During the
     * first try, the engine's memory still says `unsent`. */
    DriverCall *start;
    /* Looks for a job that is in doubt. */
    DriverCall *find;
    DriverCall *poll;
    /* Asks the peer to stop the job. It is given the report of the call just before, and amends it.
     * If the peer cannot be relied on to stop, the job ends as unknown. */
    DriverCall *cancel;
    /* Fetches what an ended job has left. It may change the state, even to running. Optional. */
    DriverCall *collect;
} Driver;
