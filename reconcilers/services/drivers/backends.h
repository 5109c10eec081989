/* The back ends that this release has. */
#pragma once

#include "reconcilers/services/drivers/broker/driver.h"
#include "reconcilers/services/drivers/bundle/driver.h"

const Backend *backend_for(const Choice *choice);
/* NULL if it names none that this release has. Such a record does not load. */
const Backend *backend_of(const json_t *resolved_instance);

/* Whether any back end's `is_active` holds. This needs no record. */
bool backend_is_active(Reconcile *r);
