/* The client of salt-api's rest_cherrypy. It logs in when it has to. Reference-counted and
 * thread-safe. Its errors never quote a reply, and keep the HTTP status. */
#pragma once

#include "base/http/http.h"
#include "base/json.h"
#include "reconcilers/salt/client/jid.h"

typedef struct SaltApi SaltApi;

/* From a SaltMaster's spec and its Secret's data. */
MUST_CHECK int salt_api_new(const json_t *spec, const json_t *secret, SaltApi **ret, Error *error);
SaltApi *salt_api_ref(SaltApi *api);
void salt_api_unref(SaltApi *api);
DEFINE_AUTO(SaltApi, salt_api_unref)

/* Whether both log in to the same place in the same way. */
bool salt_api_equal(const SaltApi *a, const SaltApi *b);
/* "host:port" */
const char *salt_api_peer(const SaltApi *api);

/* Makes sure of a token. A refusal, or a login with no rights at all, is ERROR_DENIED. */
MUST_CHECK int salt_login(SaltApi *api, Http *http, Error *error);

/* Runs a runner function and gives what it returned. `arguments` is an object or NULL. */
MUST_CHECK int salt_call(SaltApi *api, Http *http, const char *function, const json_t *arguments,
                         json_t **ret, Error *error);
/* Whether such a call failed as it does for a function that is unknown or not permitted. */
bool salt_lacks_function(const Error *error);

/* Starts a runner function in the background. After a failure, `ret_in_doubt` tells whether it may
 * have started all the same. */
MUST_CHECK int salt_start(SaltApi *api, Http *http, const char *function, const json_t *arguments,
                          bool *ret_in_doubt, Error *error);

/* Feeds the event stream to `sink` until it ends. Succeeds only if the reason is that the token is
 * due for renewal. */
MUST_CHECK int salt_listen(SaltApi *api, Http *http,
                           void (*sink)(void *data, const char *bytes, size_t size), void *data,
                           Error *error);

/* Every call makes the master send events, its echo. This is how long a call has been waiting for
 * that, or -1 if none is. */
Usec salt_echo_overdue(SaltApi *api);

/* What the master's clock read at one of our times, or a little less. Valid after a login. */
Usec salt_master_time(SaltApi *api, Usec wall);
