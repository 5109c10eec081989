/* The back ends that this release has. */
#pragma once

#include "reconcilers/services/drivers/broker/driver.h"
#include "reconcilers/services/drivers/bundle/driver.h"

const Backend *backend_for(const Choice *choice);
/* NULL if they name none that this release has. A record with such terms does not load. */
const Backend *backend_of(const json_t *instance_terms);

/* Whether any back end's `is_at_work` holds. This needs no record. */
bool backend_is_at_work(Reconcile *r);
