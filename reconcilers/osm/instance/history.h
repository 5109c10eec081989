/* Reads OSM's record of one operation in an instance's history. No I/O. */
#pragma once

#include "base/clock.h"
#include "base/json.h"

/* An action's parameters, as a new object. */
json_t *history_params(const json_t *operation);

/* One that has not ended after hours was lost by the lifecycle manager, and does not count. */
bool history_is_running(const json_t *operation, Usec wall);
bool history_succeeded(const json_t *operation);
/* Whether it failed, and Helm says that it undid its work. */
bool history_was_rolled_back(const json_t *operation);
/* Whether it failed while Helm was, or may have been, at work. */
bool history_was_interrupted(const json_t *operation);
/* Whether Helm turned it away because it was still at work on the release. */
bool history_found_helm_busy(const json_t *operation);
/* Whether it names this member and KDU. Both are "" for an operation on the whole instance. */
bool history_is_about(const json_t *operation, const char *member, const char *kdu);
/* "instantiate", "terminate", "scale", or an action's primitive, such as "upgrade". */
const char *history_type(const json_t *operation);

/* What it is doing or how it ended, in OSM's words where possible. `instance` may be NULL. */
char *history_describe(const json_t *operation, const json_t *instance);
/* A percentage from its stage, or -1. */
int history_progress(const json_t *operation);
