/* -o json and -o yaml, as kubectl prints them. */
#pragma once

#include "base/json.h"

/* `style` is "json" or "yaml". An array is printed as a List. */
void output_print(const char *style, const json_t *json);
