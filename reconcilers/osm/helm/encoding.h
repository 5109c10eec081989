/* Gets a KDU's values through OSM to Helm unchanged. No I/O.
 *
 * OSM parses a top-level value that starts with "!!yaml " as YAML. In that, a string that Helm
 * would misread (scalar.h) is sent as !!binary: PyYAML writes it out as such, and Helm decodes
 * it to the string. Other values are sent as they are. */
#pragma once

#include "base/yaml/yaml.h"

typedef enum {
    HELM_INSTALL,
    HELM_UPGRADE,
} HelmStage;

/* Refuses the values that cannot reach Helm unchanged. If they are part of `yaml`, which may be
 * NULL, the error has the line. It quotes no value if they are secret. */
MUST_CHECK int helm_values_check(const json_t *values, const Yaml *yaml, bool are_secret,
                                 Error *error);

/* Whether a top-level value has to be encoded. */
bool helm_value_needs_encoding(const json_t *value);

/* A new mapping, to send to OSM. */
json_t *helm_values_encode(const json_t *values, HelmStage stage);

/* A new mapping, from the form in which OSM stores one: JSON text or not, with YAML text inside. */
json_t *helm_values_decode(const json_t *stored);

/* A new array of the top-level keys whose values needed encoding and were sent without it. */
json_t *helm_values_misread(const json_t *stored);
