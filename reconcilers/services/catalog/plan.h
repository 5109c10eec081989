/* Checks parameters against one of a ServiceOffering's plans. Errors are ERROR_INVALID, name the
 * parameter and never quote a value. */
#pragma once

#include "base/json.h"

typedef enum {
    PLAN_CREATE,
    PLAN_UPDATE,
    PLAN_BIND,
} PlanSchema;

/* Its key in a plan's `schemas` and `forms`. */
const char *plan_schema_key(PlanSchema which);
/* NULL if the plan has none, which allows anything. */
json_t *plan_schema(const json_t *plan, PlanSchema which);

/* The plans of an offering that can still be chosen, as a new array. */
json_t *plans_on_offer(const json_t *offering);
/* Whether this is its id, its name or a name that it once had. */
bool plan_answers_to(const json_t *plan, const char *name);
bool plan_is_bindable(const json_t *offering, const json_t *plan);

/* For a new instance or binding: refuses what is fixed, fills defaults into `values`, and
 * validates them. A bundle's schemas refuse whatever they do not declare. */
MUST_CHECK int plan_conform(const json_t *plan, PlanSchema which, json_t *values, Error *error);

/* For an update to `plan`. `values` are all that the tenant now gives, and are filled in likewise;
 * `before` is what the last conform left in them. What differs must be updatable. */
MUST_CHECK int plan_conform_update(const json_t *offering, const json_t *plan, const json_t *before,
                                   json_t *values, Error *error);

/* What a broker is sent of such an update, as a new object: all that has changed, and what the
 * update schema requires. */
json_t *plan_changes(const json_t *plan, const json_t *before, const json_t *values);

/* The secrets within `values`, as sensitive_find sees them, as a new array. */
json_t *plan_passwords(const json_t *plan, PlanSchema which, const json_t *values);
