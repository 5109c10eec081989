/* What Helm makes of a string that OSM gives it. No I/O.
 *
 * OSM writes the values file with PyYAML, which quotes only what it would itself take for a number
 * or a boolean. Helm reads it with Go's yaml.v2, which takes more for those: "08", "1e3", "y". */
#pragma once

#include "base/json.h"

/* Helm holds every number as a double, in which integers are exact up to this. */
#define HELM_INTEGER_MAX (1LL << 53)

/* The number or boolean that Helm would get in place of `text`, or NULL if it gets the text. */
json_t *helm_scalar_misread(const char *text);
