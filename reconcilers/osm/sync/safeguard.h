/* Whether a revision is trusted to delete what it lacks. No call goes to OSM. */
#pragma once

#include "reconcilers/osm/sync/prune.h"

/* What a revision would remove, and what is known of the revisions before it. */
typedef struct {
    const Prune *packages;
    const json_t *instances; /* their names */
    size_t instances_before; /* how many the owner had, these included */
    bool scope_changed;
    bool allow_empty, approved;
} PruneRequest;

/* The *scope* is a hash of the settings that say which files count: `source`, and the config's
 * targetDir and fileExtensions. */
Digest safeguard_scope(const char *source, const Config *config);

/* Whether that many instances are several, and more than half. */
bool safeguard_is_mass_removal(size_t instances, size_t instances_before);
/* Whether a person must approve the request. This ignores `approved`. */
bool safeguard_needs_approval(const PruneRequest *request);

typedef struct {
    char *message; /* why nothing may be deleted, or NULL */
    bool held;     /* an approval would lift it */
} Veto;

void veto_done(Veto *veto);
DEFINE_AUTO_VALUE(Veto, veto_done)

/* `approval` says how to approve: "give --approve-prune". */
Veto safeguard_check(const PruneRequest *request, const char *approval);
