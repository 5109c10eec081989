/* Kubernetes' label selectors, in the shape {matchLabels, matchExpressions}. */
#pragma once

#include "base/json.h"

/* NULL, like an empty selector, matches every object. */
bool selector_matches(const json_t *selector, const json_t *object);

/* Reads kubectl's form: "tier=prod,team in (a,b),!legacy". */
MUST_CHECK int selector_parse(const char *text, json_t **ret, Error *error);
