/* The state of a KDU's Helm release. No I/O.
 *
 * OSM keeps a KDU's values only as they were at creation. What is in force follows from the
 * instance's upgrades, rollbacks and scaling steps, replayed as the lifecycle manager and Helm
 * carry them out. Paths are those of values.h. */
#pragma once

#include "reconcilers/osm/instance/ns.h"

typedef struct {
    json_t *values;
    char *model; /* the chart, with the version or range that was asked for */
    /* The paths of the replica counts that scaling has set, each with the count that was asked for
     * at that time, or null if none was. */
    json_t *scaled;
    /* An array: the paths of the values that lastop has set, by its notes in earlier upgrades. */
    json_t *given;
    /* The values of its latest install or upgrade, as OSM stores them. Borrowed. */
    const json_t *sent;
    char *model_before_scaling; /* a pinned chart that scaling has since replaced, or NULL */
    bool uncertain;             /* an operation failed, and may have changed the release */
    bool scale_unknown;         /* it was scaled, and OSM has not recorded to what */
    const json_t *failure;      /* its latest upgrade, if that failed; borrowed */
    int failures;               /* how many have failed in a row */
} Release;

void release_done(Release *release);
DEFINE_AUTO_VALUE(Release, release_done)

/* `function` is a VNF record, and `kdur` one of its KDUs. */
Release release_replay(const NsFacts *facts, const json_t *function, const json_t *kdur);

/* Notes in an upgrade's parameters which of its values are only carried over: the array `kept` of
 * paths, and `scaled` as in a Release. A later replay reads that from OSM's history. */
void release_put_note(json_t *params, const json_t *kept, const json_t *scaled);
