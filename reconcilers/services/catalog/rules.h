/* The administrator's rules in the spec of a ServiceBundle or ServiceBroker: `planLimits` and
 * `fixedParameters`. They are enforced from that spec; an offering only shows them. */
#pragma once

#include "reconcilers/services/catalog/plan.h"

/* Fails if a rule names an offering or plan that is not among `offerings`, since a misspelt limit
 * would leave its plan open to all. */
MUST_CHECK int rules_check(const json_t *spec, const json_t *offerings, Error *error);

/* What a namespace must match to use a plan, as a new selector; NULL if all may. */
json_t *rules_selector(const json_t *spec, const json_t *offering, const json_t *plan);

/* In the rest, `secrets` has the data of each entry of `fixedParameters`, in their order. */

/* Shows the limits in an offering's plans, and takes the fixed parameters out of their schemas. */
void rules_apply(const json_t *spec, const json_t *secrets, json_t *offering);

/* The fixed values for one request, of the types that the plan declares, as a new object. */
MUST_CHECK int rules_fixed_values(const json_t *spec, const json_t *secrets, const json_t *offering,
                                  const json_t *plan, PlanSchema which, json_t **ret, Error *error);
