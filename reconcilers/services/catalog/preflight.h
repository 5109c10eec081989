/* What the command line and the console check before they create an instance or a binding, so that
 * a mistake leaves nothing behind. It reads with the user's rights; the operator has the last word.
 */
#pragma once

#include "reconcilers/services/catalog/plan.h"
#include "watch/kube/client.h"

/* Fails if the operator would refuse `object`, a new ServiceInstance or ServiceBinding of this
 * plan, or could not deliver its credentials. Its spec.parameters still has the secret ones. */
MUST_CHECK int preflight_check(Kube *kube, const json_t *offering, const json_t *plan,
                               const json_t *object, Error *error);

/* The names of the parameters that belong in a Secret and not in a spec, as a new array. */
json_t *preflight_secret_names(const json_t *plan, PlanSchema which, const json_t *values);
