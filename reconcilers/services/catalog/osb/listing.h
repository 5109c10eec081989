/* A broker's catalog. */
#pragma once

#include "reconcilers/services/catalog/faults.h"

#define BROKER_OFFERINGS_MAX 1000

/* Gives an array of the ServiceOfferings that a catalog describes, for the ServiceBroker `broker`.
 * A faulty service, plan or schema is left out; it fails only if this is no catalog at all. */
MUST_CHECK int listing_to_offerings(const json_t *catalog, const char *broker, Faults *faults,
                                    json_t **ret, Error *error);
