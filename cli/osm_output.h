/* What `lastop osm` prints. */
#pragma once

#include "base/json.h"
#include "base/log.h"
#include "reconcilers/osm/package/problems.h"

/* These take what workspace_preview gives. */
void plan_print_table(const json_t *plan);
void plan_print_graph(const json_t *plan);
/* GitHub Actions' workflow commands. `directory` is the source's, from the job's workspace. */
void plan_print_annotations(const json_t *plan, const char *directory);

/* To standard error, as compilers write them. */
void print_problems(const Problems *problems);

/* A terminal's last line says what is going on, until the next line is printed. Returns false,
 * having done nothing, if standard output is no terminal. */
bool live_show(int progress, const char *text);
/* Prints one line. Warnings and errors are labelled, and go to standard error. */
void live_print(LogLevel level, const char *pattern, ...) PRINTF(2, 3);
