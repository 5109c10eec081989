/* Gives a sequence's current step to the engine, with `status.runnerJobs` as its store. */
#pragma once

#include "reconcilers/salt/orchestration/run.h"

/* Carries out NEXT_LAUNCH or NEXT_FOLLOW. */
Outcome step_advance(SequenceRun *run);
