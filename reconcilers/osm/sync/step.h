/* Decisions about one package, from what the repository and OSM hold. No I/O. */
#pragma once

#include "reconcilers/osm/client/catalog.h"
#include "reconcilers/osm/client/owner.h"

typedef enum {
    STEP_NONE,
    STEP_CREATE,
    STEP_UPDATE,
    STEP_ADOPT,     /* it is there without an owner, or with one to take it from */
    STEP_RESTORE,   /* it was ours and current, but someone has changed or deleted it */
    STEP_REFRESH,   /* it was adopted with stale files */
    STEP_FOREIGN,   /* it has another owner */
    STEP_AMBIGUOUS, /* several have its id */
} Step;

/* Goes before the digest in the mark of a package whose record is current and whose files are not.
 */
#define STALE_MARK "stale-"

/* `live` is NULL if OSM has no package of that id. */
Step step_next(const Owner *owner, const char *digest, const Record *live);
bool step_uploads(Step step);

/* "create" and "created". */
const char *step_name(Step step);
const char *step_done_name(Step step);

/* OSM merges an uploaded descriptor into the old record. Gives the merge patch that removes what
 * `record` has and `descriptor` lacks; it is empty if there is nothing. */
json_t *step_stale_keys(const json_t *record, const json_t *descriptor);
