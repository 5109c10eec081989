/* The Kubernetes API client. Calls block, and are thread-safe.
 *
 * A refusal becomes an Error with the server's message and the nearest code. A 429 or 5xx with
 * Retry-After is tried again while the call's time lasts; so, once, is a 401. The client's other
 * calls wait for that Retry-After too, and fail with ERROR_UNREACHABLE if their time is too short.
 */
#pragma once

#include "base/http/http.h"
#include "watch/kube/credentials.h"
#include "watch/kube/resource.h"

/* The API server itself asks for at most 32 s, and all work stops meanwhile. */
#define KUBE_RETRY_AFTER_MAX (1 * MINUTES)

typedef struct Kube Kube;

/* Both arguments must outlive the result. */
Kube *kube_new(Http *http, Credentials *credentials);
void kube_free(Kube *kube);
DEFINE_AUTO(Kube, kube_free)

const Stop *kube_stop(const Kube *kube);
/* The API server's host and port. */
const char *kube_authority(const Kube *kube);

#define MERGE_PATCH "application/merge-patch+json"
#define JSON_PATCH "application/json-patch+json"
#define AS_METADATA "application/json;g=meta.k8s.io;v=v1;as=PartialObjectMetadata"

typedef struct {
    const char *method; /* default GET */
    Ref ref;
    const char *suffix; /* after the path, already escaped: "/status", "?limit=1" */
    const json_t *body;
    const char *content_type, *accept; /* default JSON */
    Usec timeout;

    bool (*sink)(void *data, const char *bytes, size_t size); /* as in HttpRequest */
    void *sink_data;
} KubeCall;

/* Succeeds on a 2xx reply. */
MUST_CHECK int kube_call(Kube *kube, const KubeCall *call, HttpReply *reply, Error *error);

/* In the rest, `ret` gets the parsed reply, and may be NULL. */
MUST_CHECK int kube_call_json(Kube *kube, const KubeCall *call, json_t **ret, Error *error);
MUST_CHECK int kube_get(Kube *kube, Ref ref, json_t **ret, Error *error);
/* The same, but an object that is not there gives NULL and is no failure. */
MUST_CHECK int kube_find(Kube *kube, Ref ref, json_t **ret, Error *error);
/* Gives an array of at most `limit` objects. `selector` is on labels, and may be NULL. */
MUST_CHECK int kube_list(Kube *kube, Ref collection, const char *selector, int limit, json_t **ret,
                         Error *error);
/* Gives the whole collection, read in pages. For commands: it can take much memory. */
MUST_CHECK int kube_list_all(Kube *kube, Ref collection, json_t **ret, Error *error);

MUST_CHECK int kube_create(Kube *kube, const Resource *resource, const json_t *object, json_t **ret,
                           Error *error);
/* Creates it unless one of that name exists, which is left as it is. */
MUST_CHECK int kube_ensure(Kube *kube, const Resource *resource, const json_t *object,
                           Error *error);
/* Guarded by the object's resourceVersion, if it has one. */
MUST_CHECK int kube_update(Kube *kube, const Resource *resource, const json_t *object, json_t **ret,
                           Error *error);
/* An array is a JSON patch, and an object a merge patch. */
MUST_CHECK int kube_patch(Kube *kube, Ref ref, const json_t *patch, json_t **ret, Error *error);
/* Succeeds if it is gone already, or if the name has another `uid` now. That may be NULL. */
MUST_CHECK int kube_delete(Kube *kube, Ref ref, const char *uid, Error *error);
