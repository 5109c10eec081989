/* Who owns a package or an instance in OSM. A *mark* is an owner's name as it is stored there: in a
 * package's userDefinedData, or at the end of an instance's description. No I/O. */
#pragma once

#include "base/json.h"

/* Enough for the longest NAMESPACE/NAME@UID. */
#define OWNER_LENGTH_MAX 360
/* The mark of a CLI that has neither an --owner nor a git remote. Anyone may have written it. */
#define OWNER_ANONYMOUS "cli"

typedef struct {
    const char *name;             /* the mark that it writes */
    const json_t *take_over_from; /* an array of other owners' marks, or NULL */
    bool is_cli;
    bool was_anonymous; /* a CLI without an --owner: OWNER_ANONYMOUS is its mark too */
} Owner;

/* Whether a mark is the owner's. That of NAMESPACE/NAME@UID may also lack the cluster's UID. */
bool owner_has_mark(const Owner *owner, const char *mark);
/* The same, but never for OWNER_ANONYMOUS, which is too weak a proof to delete anything on. */
bool owner_may_prune(const Owner *owner, const char *mark);
/* Whether the owner is to replace this mark with its name. */
bool owner_takes_over(const Owner *owner, const char *mark);
/* Whether the mark is the very one that the owner writes. */
bool owner_writes(const Owner *owner, const char *mark);

/* "belongs to X; to take it over, …", as a new string. */
char *owner_explain_foreign(const Owner *owner, const char *mark);

/* An instance cannot be edited, so its mark ends the description that it is created with. */
char *owner_mark_description(const char *description, const char *name);
/* An instance's mark as a new string, or "". A long one is abbreviated, and still matches. */
char *owner_mark_of(const json_t *instance);
