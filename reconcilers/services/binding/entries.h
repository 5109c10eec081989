/* Credentials in the shape that servicebinding.io gives a Secret. Pure. */
#pragma once

#include "base/json.h"

/* A new object of strings, from a binding's spec and resolved spec. It always has `type` and
 * `provider`. */
json_t *binding_entries(const json_t *spec, const json_t *resolved);

/* Fails, naming both, if two credentials that differ need the same key, so that one would be lost.
 */
MUST_CHECK int binding_entries_check(const json_t *resolved, Error *error);
