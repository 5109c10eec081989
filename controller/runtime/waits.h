/* Which keys want to run again when something that they read changes. Not thread-safe.
 *
 * A topic is any string. A key's topics last until its next run, which names them anew. */
#pragma once

#include "base/json.h"

typedef struct {
    json_t *by_topic, *by_key; /* maps of sets */
} Waits;

Waits waits_make(void);
void waits_done(Waits *waits);

void waits_add(Waits *waits, const char *key, const char *topic);
void waits_forget(Waits *waits, const char *key);

/* An object whose keys are the waiting ones, or NULL. Borrowed until the next change. */
json_t *waits_for(const Waits *waits, const char *topic);
