/* What an instance's operations say. No I/O.
 *
 * OSM keeps a KDU's values only as they were at creation. What is in force now follows from its
 * upgrades and rollbacks, replayed as the lifecycle manager and Helm carry them out. */
#pragma once

#include "base/clock.h"
#include "base/json.h"

typedef struct {
    json_t *values;
    char *model;           /* the chart; with its version while that is pinned */
    char *pin;             /* the last model that was asked for by name, or NULL */
    bool uncertain;        /* an upgrade failed, and was not rolled back */
    const json_t *failure; /* its latest upgrade, if that failed; borrowed */
} Release;

void release_done(Release *release);
DEFINE_AUTO_VALUE(Release, release_done)

/* `kdur` is the KDU's entry in the VNF record of `member`. */
Release history_release(const json_t *operations, const char *member, const json_t *kdur);

/* An action's parameters, as a new object. */
json_t *history_params(const json_t *operation);

/* One that has not ended after hours was lost by the lifecycle manager, and does not count. */
bool history_is_running(const json_t *operation, Usec wall);
bool history_succeeded(const json_t *operation);
/* "instantiate", "terminate", "scale", or an action's primitive, such as "upgrade". */
const char *history_type(const json_t *operation);

/* What it is doing or how it ended, in OSM's words as far as there are any. `instance` may be NULL.
 */
char *history_describe(const json_t *operation, const json_t *instance);
/* A percentage from its stage, or -1. */
int history_progress(const json_t *operation);
