/* The fake behind informer_start. It lists at once, and feeds the caches between reconciles. */
#pragma once

#include "base/json.h"

/* For the API server. The event is due after the scenario's lag. */
void watches_publish(json_t *object, bool is_gone);
/* Gives the caches the events that are due. */
void watches_deliver(void);
/* Forgets the caches, and the events that they have not had. */
void watches_close(void);
