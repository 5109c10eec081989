/* What a broker's reply means, after the specification's table of orphan mitigation. */
#pragma once

#include "reconcilers/services/catalog/osb/client.h"
#include "reconcilers/services/drivers/job.h"

#define OSB_OPERATION_MAX 10000

typedef enum {
    OSB_DONE,
    OSB_RUNNING,
    OSB_AGAIN,    /* it says nothing of the job: ask again later */
    OSB_REFUSED,  /* failed, and changed nothing */
    OSB_FAILED,   /* failed, and calls for no mitigation */
    OSB_ORPHANED, /* failed, and calls for DELETE until that succeeds */
} OsbVerdict;

/* For the reply to a PUT, PATCH or DELETE. NULL stands for one that never came. */
OsbVerdict osb_judge_start(Action action, const OsbReply *reply, int minor_version);
/* For the reply to a poll. */
OsbVerdict osb_judge_poll(Action action, const OsbReply *reply);
/* For the reply to a fetch of a binding that has just been made. */
OsbVerdict osb_judge_fetch(const OsbReply *reply);
/* For an operation that has failed after it was accepted, or has run out of time. */
OsbVerdict osb_judge_failure(Action action);

/* How long to wait before the next poll of an operation that has run for `elapsed`. */
Usec osb_poll_delay(Usec elapsed, Usec retry_after);
