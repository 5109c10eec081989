/* What the clients of one address may take. See docs/limits.md. */
#pragma once

#include "base/clock.h"

/* One more connection takes another's place; past the other two the answer is 503. */
#define SERVER_CONNECTIONS_MAX 512
#define SERVER_BACKLOG_MAX 256       /* requests that wait for a worker */
#define SERVER_BODIES_MAX (32 * MIB) /* of all requests and unfinished messages together */
#define SERVER_WORKERS 8

#define SERVER_HEAD_MAX (16 * KIB)
#define SERVER_IDLE_TIMEOUT (60 * SECONDS)     /* between requests */
#define SERVER_SILENCE_TIMEOUT (10 * SECONDS)  /* for a whole head, and each piece of a body */
#define SERVER_TRANSFER_TIMEOUT (60 * SECONDS) /* for a whole body, in either direction */
