/* Trees of Helm values, and other parameters. No I/O.
 *
 * A path is keys joined by dots, as `helm --set` takes them: a dot in a key is written "\.". */
#pragma once

#include "base/json.h"

/* As json_equal, but 1 equals 1.0, since Kubernetes does not keep them apart. */
bool values_equal(const json_t *a, const json_t *b);
/* Whether `whole` has everything that `part` has. The order of lists does not count. */
bool values_cover(const json_t *whole, const json_t *part);

/* Copies `over` into `values`. Mappings merge; anything else replaces. */
void values_merge(json_t *values, const json_t *over);
/* Stores `owned` at a path, making the mappings on the way. */
void values_put(json_t *values, const char *path, json_t *owned);

/* The value at a path, or NULL. */
json_t *values_get(const json_t *values, const char *path);
/* Copies a value to a path, unless that would replace anything. Returns whether it did. */
bool values_add(json_t *values, const char *path, const json_t *value);

/* A new array of the paths of all values, other than mappings that have keys. */
json_t *values_paths(const json_t *values);
/* Adds to the array `paths` those at which two mappings differ, unless it has them. */
void values_add_differences(json_t *paths, const json_t *a, const json_t *b);
