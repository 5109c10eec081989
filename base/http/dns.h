/* Name lookups that honour a deadline and a stop. libcurl's own resolver does neither: ending a
 * transfer waits for its lookup. */
#pragma once

#include "base/error.h"
#include "base/stop.h"

/* Gives the host's addresses as CURLOPT_RESOLVE takes them: "10.0.0.1,[fd00::1]". Reads
 * /etc/hosts and /etc/resolv.conf anew each time. A search domain whose servers fail, refuse or
 * stay silent is passed over. */
MUST_CHECK int dns_resolve(const char *host, Usec deadline, const Stop *stop, char **ret,
                           Error *error);
