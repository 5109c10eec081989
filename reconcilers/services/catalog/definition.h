/* A bundle's apb.yml. */
#pragma once

#include "reconcilers/services/catalog/faults.h"

#define DEFINITION_SIZE_MAX (512 * KIB)
/* Of an offering's spec. It must fit in etcd with room for plans that are kept after removal. */
#define OFFERING_SIZE_MAX (512 * KIB)
#define PLANS_MAX 256

/* Kubernetes writes a number below 1e21 without an exponent, and one past 2^63 in that form would
 * make the whole offering unreadable. The copy has 1e21 in its place. */
json_t *storable_copy(const json_t *json);

/* Gives the ServiceOffering that a definition describes, for the ServiceBundle `bundle`. Its name
 * and ids follow from names alone, so they survive a reinstall. It fails only if no plan can be
 * offered. Errors and faults give the line. */
MUST_CHECK int definition_to_offering(const char *text, size_t size, const char *bundle,
                                      Faults *faults, json_t **ret, Error *error);
