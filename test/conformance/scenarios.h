/* The table of scenarios, which is the same for every driver. */
#pragma once

#include "test/conformance/trial.h"

/* Runs the subject without a fault. */
Milestones scenarios_run_clean(const Subject *subject);

/* Runs every scenario, and prints the trials that fail. Returns how many do. */
int scenarios_run_all(const Subject *subject);
