/* Gives the operations of an NS instance to the engine. The intent is `request` in a status, as in
 * ns_pending.h, and `osmOperationId` once OSM has the operation. The operator and `lastop osm`
 * share this; the CLI's status is in memory. */
#pragma once

#include "controller/operation/engine.h"
#include "reconcilers/osm/instance/ns_step.h"

/* The reason of an operation whose request OSM has turned away. */
#define NS_REFUSED "Refused"

typedef struct {
    Status *status;
    Error *error;
    Nbi *nbi;
    const json_t *secrets;

    /* Following a job that OSM has accepted needs none of these. */
    const NsFacts *facts;
    const NsStep *step; /* from those facts */
    const char *inputs; /* stored with a request, to tell later whether the same is asked for */
    bool resend_approved;
    bool is_cleanup; /* of a deleted resource */

    bool request_failed; /* ns_job_start sets this, and `error`, whatever else follows from that */
    Engine engine;
    EngineMemory memory;
} NsJob;

Stage ns_job_stage(const Status *status);

/* Sends the step's request. One that OSM will always refuse ends the operation. */
EngineResult ns_job_start(NsJob *job);
/* After ENGINE_ABSENT, decide anew; and call ns_status_resolve once nothing is left of the request.
 */
EngineResult ns_job_follow(NsJob *job);
/* Follows one of OSM's operations from now on, whoever started it. */
MUST_CHECK int ns_job_adopt(NsJob *job, const json_t *operation);

/* Why a request of this type is not sent again, as a new string. */
char *ns_job_unconfirmed_text(const char *type);
