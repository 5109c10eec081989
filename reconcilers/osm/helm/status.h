/* What `helm status` last said of a KDU's release. The lifecycle manager stores that in the
 * instance after each install, upgrade, rollback and scaling step, as Python prints a dictionary.
 * No I/O. */
#pragma once

#include "base/json.h"

/* A new mapping, or NULL if OSM has none. Its `config` is the release's values, and its `manifest`
 * the objects. Escapes in strings are not decoded, and dates are null. It may hold secrets. */
json_t *helm_status_of(const json_t *instance, const char *member, const char *kdu);

/* The version of the chart `name` by the labels of the release's objects, as a new string. NULL if
 * they do not tell, or disagree. */
char *helm_status_chart_version(const json_t *status, const char *name);
