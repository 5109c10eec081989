#pragma once

#include "base/json.h"

/* One YAML document in block style, with sorted keys and no raw control character. */
char *yaml_print(const json_t *json);
