/* `status.lastOperation` and `status.history`. These functions only edit the draft of a status;
 * status_save stores it.
 *
 * Intent, act, record: begin an operation and save, then cause its effects, named after its id. */
#pragma once

#include "controller/status/status.h"

/* Starts one, under a new id, for the generation at hand; the last one moves to the history. This
 * also answers a request made by annotation. */
void operation_begin(Status *status, const char *type, const char *description);

/* Says what it is doing. `progress` is a percentage, or NO_PROGRESS to keep the last one. While it
 * runs, its reason and description are also those of the conditions. */
void operation_describe(Status *status, const char *reason, int progress, const char *description);

/* Marks it as waiting its turn, until the next operation_describe. */
void operation_queue(Status *status, const char *reason, const char *description);

/* Ends it. The conditions are left to the caller's outcome. Only a success has a progress of 100,
 * and it is described by operation_success_text. */
void operation_finish(Status *status, OperationState state, const char *reason,
                      const char *description);

/* A copy of `description`; or, if that is empty or tells of unfinished work as "80%: waiting"
 * does, a text such as "provision succeeded". */
char *operation_success_text(const char *type, const char *description);
