/* The fake behind http_perform. It hands each request to the API server or the peer, counts the
 * writes, and lets the chosen one meet its fault. */
#pragma once

#include <stdbool.h>

/* Lets the request that is late arrive. Returns whether there was one. */
bool network_deliver_late(void);
void network_close(void);
