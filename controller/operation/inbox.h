/* Descriptions that arrive faster than status is written wait here, so that the timeline gets each
 * of them. Nothing here must survive a restart. Thread-safe. */
#pragma once

#include "base/json.h"

typedef struct Inbox Inbox;

Inbox *inbox_new(void);
void inbox_free(Inbox *inbox);

/* Keeps as many as a timeline holds, dropping the oldest. */
void inbox_post(Inbox *inbox, const char *operation_id, const char *description);
/* Removes them, and returns a new array of strings, or NULL if there are none. */
json_t *inbox_take(Inbox *inbox, const char *operation_id);
