/* What an unquoted YAML scalar means. */
#pragma once

#include "base/json.h"

typedef enum {
    YAML_KUBECTL, /* as Go's libraries read it: `y`, `n` and `1e3` are typed too */
    YAML_PYTHON,  /* as PyYAML does */
} YamlDialect;

/* A number that JSON cannot hold stays a string. */
json_t *yaml_resolve(const char *text, YamlDialect dialect);
