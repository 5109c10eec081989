/* The routes that work on an instance or a binding; each is a CallStep. */
#pragma once

#include "server/broker/call.h"

/* instances.c */
int route_provision(Call *call);
int route_update(Call *call);
int route_get_instance(Call *call);

/* bindings.c */
int route_bind(Call *call);
int route_get_binding(Call *call);

/* lifetime.c, for both kinds */
int route_delete(Call *call);
int route_poll(Call *call);
/* A Handler that answers a poll from the cache, or defers it to route_poll. */
void route_poll_cached(void *data, const Request *request, Response *response);

/* Answers that the work for this version of a resource is under way. For a client that cannot poll,
 * it waits for the end instead, and returns 0 without an answer if that was a success. */
MUST_CHECK int route_accept(Call *call, const json_t *object);
/* For a PUT that repeats one which has not succeeded: it joins that, or runs it again. Returns as
 * route_accept does. */
MUST_CHECK int route_resume(Call *call, const json_t *object);
/* For any request but a DELETE on what is being deleted. */
int route_refuse_deleting(Call *call, const json_t *object);
