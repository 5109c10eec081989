/* What a browser may ask. RBAC decides; this list only keeps the console from being a proxy for
 * the whole API, and every Secret's values from the browser.
 *
 *     {"id": 7, "verb": "watch", "resource": "serviceinstances", "namespace": "a", "from": "812"}
 *
 * `name` names the object, or narrows a list or a watch to it. `from` is a list's continue token
 * or a watch's version. `body` and `dryRun` belong to writes. */
#pragma once

#include "watch/kube/client.h"

typedef enum {
    QUERY_LIST,
    QUERY_WATCH,
    QUERY_CREATE,
    QUERY_PATCH,
    QUERY_DELETE,
    QUERY_DESCRIBE_PARAMETERS, /* see secrets.h */
    QUERY_STORE_PARAMETERS,
    QUERY_REVIEW_PARAMETERS,
    QUERY_CREATE_WITH_PARAMETERS,
} QueryVerb;

typedef struct {
    QueryVerb verb;
    KubeCall call; /* borrows from the message */
    char *suffix;
} Query;

MUST_CHECK int query_parse(const json_t *message, Query *ret, Error *error);
void query_done(Query *query);
DEFINE_AUTO_VALUE(Query, query_done)

static inline bool query_streams(const Query *query)
{
    return query->verb == QUERY_LIST || query->verb == QUERY_WATCH;
}

/* Whether `text` could name an object, and so cannot lead out of its collection's path. */
bool query_is_name(const char *text);
