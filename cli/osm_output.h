/* The forms in which `lastop osm plan` prints a plan, which is its JSON form. */
#pragma once

#include "base/json.h"

void plan_print_table(const json_t *plan);
void plan_print_graph(const json_t *plan);
/* GitHub Actions' workflow commands. `directory` is the source's, from the job's workspace. */
void plan_print_annotations(const json_t *plan, const char *directory);
