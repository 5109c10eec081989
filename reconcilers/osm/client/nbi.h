/* A session with OSM's northbound API. Thread-safe.
 *
 * It logs in when first used and when its token runs out. OSM locks an account after five wrong
 * passwords, so once a login is rejected every call fails at once with that same ERROR_DENIED. */
#pragma once

#include "base/http/http.h"
#include "reconcilers/osm/client/connection.h"

typedef struct Nbi Nbi;

Nbi *nbi_new(Http *http, const OsmConnection *connection);
Nbi *nbi_ref(Nbi *nbi);
void nbi_unref(Nbi *nbi);
DEFINE_AUTO(Nbi, nbi_unref)

const OsmConnection *nbi_connection(const Nbi *nbi);

bool nbi_login_rejected(Nbi *nbi);
/* Revokes the token, if there is one and OSM answers soon. */
void nbi_logout(Nbi *nbi);

typedef struct {
    const char *method;      /* default GET; a POST is never sent twice */
    const char *path;        /* below /osm, escaped, with its query */
    const json_t *body;      /* or */
    const HttpFile *archive; /* a tar.gz */
    const int *download;     /* a descriptor, to which the tar.gz that is asked for is written */

    /* Or, as in an HttpRequest. */
    bool (*sink)(void *data, const char *bytes, size_t size);
    void *sink_data;
} NbiCall;

/* Fails unless the reply is 2xx, with OSM's own words and one of these codes:
 *
 *     ERROR_INVALID    OSM refuses this, as things stand
 *     ERROR_DENIED     the login or the user's role
 *     ERROR_NOT_FOUND  OSM says that there is no such record or file
 *     ERROR_EXISTS     the id is taken
 *     ERROR_FAILED     trouble in OSM or a proxy; the call may have had its effect
 *     ERROR_NO_REPLY   OSM itself did not answer; a write may yet have its effect
 *
 * `ret` may be NULL. */
MUST_CHECK int nbi_call(Nbi *nbi, const NbiCall *call, json_t **ret, Error *error);

/* Whether OSM will refuse this request whatever else changes. Most refusals are about its state,
 * such as a quota or a missing cluster, and end when that is fixed. */
bool nbi_refusal_is_final(const Error *error);

/* GETs a list. OSM cannot page or trim one, so records are parsed and visited as they
 * arrive, and so also before a failure. */
MUST_CHECK int nbi_each(Nbi *nbi, const char *path, void (*visit)(void *data, const json_t *record),
                        void *data, Error *error);

/* Gives the records of a collection whose string `field` is `value`, as an array. */
MUST_CHECK int nbi_select(Nbi *nbi, const char *collection, const char *field, const char *value,
                          json_t **ret, Error *error);
/* The same for the first whose `id` is this, or NULL. */
MUST_CHECK int nbi_find(Nbi *nbi, const char *collection, const char *id, json_t **ret,
                        Error *error);

/* The path of a record, with a suffix such as "/action", as a new string. */
char *nbi_path(const char *collection, const char *id, const char *suffix);
