/* OsmPackage: a repository's report on one of its packages. It has no reconciler of its own; `r` is
 * the repository's, except in the last function.
 *
 * These read the cache without asking to be woken. A repository that its own reports woke would
 * retry a failing upload with no backoff. */
#pragma once

#include "controller/runtime/reconcile.h"
#include "reconcilers/osm/sync/sync.h"

/* Makes the item's report say what the item does. One that says so already costs no write. */
MUST_CHECK int osmpackage_report(Reconcile *r, const SyncItem *item, Error *error);
/* The same for every item, and deletes the reports of packages that have left. */
MUST_CHECK int osmpackage_report_all(Reconcile *r, const Sync *sync, Error *error);

/* The package's report from the cache, as a new object, or NULL. */
json_t *osmpackage_find(Reconcile *r, const Package *package);
/* What a report, which may be NULL, records. */
LastSync osmpackage_last_sync(const json_t *report);

/* For an OsmNetworkService's `r`, which is woken when the answer changes: what keeps the NSD, or
 * one of its VNFDs, from being in OSM as the service's repository has it. A new string, or NULL. */
char *osmpackage_awaited(Reconcile *r, const char *nsd_id);
