/* What the family's reconcilers share. It is their `data`. */
#pragma once

#include "controller/reconcile.h"
#include "reconcilers/osm/osm.h"
#include "reconcilers/osm/sessions.h"
#include "watch/notifier.h"

typedef struct {
    const SourceRoots *roots;
    Sessions *sessions;
    Notifier *notifier;
    Controller *repositories;
} OsmFamily;

Outcome osmrepository_reconcile(Reconcile *r);
