/* The ServiceOfferings as a tenant sees them. Requests are made with the caller's own rights. */
#pragma once

#include "reconcilers/services/catalog/plan.h"
#include "watch/kube/client.h"

/* The offering of that name, or the only one with that name in its catalog. */
MUST_CHECK int marketplace_find(Kube *kube, const char *name, json_t **ret, Error *error);
/* Its name in its catalog; or its resource's, if another in the array `all` has the same. */
const char *marketplace_name(const json_t *offering, const json_t *all);

/* The plan that a new binding of an instance would get, which is borrowed from the offering. */
MUST_CHECK int marketplace_plan_of(Kube *kube, const json_t *instance, json_t **ret_offering,
                                   const json_t **ret_plan, Error *error);
