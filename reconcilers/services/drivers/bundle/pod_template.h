/* A ServiceBundle's spec.podTemplate, from which each of its pods starts. */
#pragma once

#include "base/json.h"

/* A new pod with the template's settings, and defaults for what it leaves out. It has one
 * container, and every list that sandbox.c adds to. `template` may be NULL. */
json_t *pod_from_template(const json_t *template);
