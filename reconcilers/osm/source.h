/* The revision that an OsmRepository's `spec.source` has now. */
#pragma once

#include "reconcilers/osm/family.h"
#include "reconcilers/osm/repository/repository.h"

typedef struct {
    Tree *tree;
    Repository *repository;
    char *revision; /* a commit, or else a digest of the packages */
} Source;

void source_done(Source *source);
DEFINE_AUTO_VALUE(Source, source_done)

/* Reads one whole revision, once fetcher_refresh has found it ready, and has the reconciler woken
 * by a directory's next. ERROR_CONFLICT, in r->error, says that the source changed meanwhile. */
MUST_CHECK int source_read(Source *source, Reconcile *r);
