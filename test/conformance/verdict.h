/* What must hold at the end of a trial, as docs/operations.md promises it. */
#pragma once

#include "test/conformance/trial.h"

/* Reports violations. `clean` is from the subject's trial without a fault. */
void verdict_judge(const Milestones *clean);
