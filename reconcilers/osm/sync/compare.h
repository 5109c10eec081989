/* Whether a package in OSM has the content that the repository has, however it got there. */
#pragma once

#include "reconcilers/osm/client/catalog.h"
#include "reconcilers/osm/package/package.h"

/* Whether a record says what a descriptor's body does. OSM changes the types of scalars, drops
 * empty values and adds keys of its own, none of which counts. No I/O. */
bool compare_record(const json_t *record, const json_t *descriptor);

/* OSM merges an uploaded descriptor into the old record. Gives the merge patch that removes what
 * `record` has and `descriptor` lacks; it is empty if there is nothing. */
json_t *compare_stale_keys(const json_t *record, const json_t *descriptor);

/* Downloads the stored archive, and compares its files with the package's. What lastop would not
 * pack does not count, nor how the archive was made. */
MUST_CHECK int compare_files(Nbi *nbi, const Record *live, const Package *package, bool *ret_same,
                             Error *error);
