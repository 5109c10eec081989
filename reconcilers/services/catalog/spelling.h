/* Finds the keys and words in apb.yml that are ignored because they are misspelt or misplaced.
 * Other unknown keys are no fault: published files keep YAML anchors under them. */
#pragma once

#include "base/yaml/yaml.h"
#include "reconcilers/services/catalog/faults.h"

void spelling_check(const Yaml *yaml, const json_t *definition, Faults *faults);
