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

/* A new mapping, from the form in which OSM stores one: JSON text or not, with YAML text inside. */
json_t *values_decode(const json_t *stored);

/* Copies into `wanted` what `applied` has and it lacks, as far as the array `only` lists it, or all
 * if that is NULL. Adds each path that it copied, after `prefix`, to the array `kept`. */
void values_keep(json_t *wanted, const json_t *applied, const char *prefix, const json_t *only,
                 json_t *kept);

/* The top-level keys at which two mappings differ, as "a, b". */
char *values_changed_keys(const json_t *a, const json_t *b);
/* The strings of an array, or those at `path` in its members, as "a, b" in at most `max` bytes. */
char *values_join(const json_t *array, const char *path, size_t max);
