/* What the family's reconcilers share. It is their `data`. */
#pragma once

#include "controller/reconcile.h"
#include "reconcilers/osm/fetcher.h"
#include "reconcilers/osm/osm.h"
#include "reconcilers/osm/sessions.h"
#include "watch/notifier.h"

typedef struct {
    const SourceRoots *roots;
    Sessions *sessions;
    Notifier *notifier;
    Fetcher *fetcher;
    Controller *repositories;
} OsmFamily;

Outcome osmrepository_reconcile(Reconcile *r);
