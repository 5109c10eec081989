#include "server/console/query.h"

#include "base/http/url.h"
#include "base/text.h"
#include "controller/runtime/kinds.h"

#define PAGE_SIZE 500
/* The API server checks rights when a watch begins, so this is how long a revoked one lasts. */
#define WATCH_TIME (1 * MINUTES)
#define WATCH_GRACE (10 * SECONDS)

#define READ "list,watch"

static const struct {
    const char *name, *method;
} VERBS[] = {
    [QUERY_LIST] = {"list", "GET"},
    [QUERY_WATCH] = {"watch", "GET"},
    [QUERY_CREATE] = {"create", "POST"},
    [QUERY_PATCH] = {"patch", "PATCH"},
    [QUERY_DELETE] = {"delete", "DELETE"},
    [QUERY_DESCRIBE_PARAMETERS] = {"describe-parameters", "GET"},
    [QUERY_STORE_PARAMETERS] = {"store-parameters", "POST"},
    [QUERY_REVIEW_PARAMETERS] = {"review-parameters", "GET"},
    [QUERY_CREATE_WITH_PARAMETERS] = {"create-with-parameters", "POST"},
};

static const Resource REVIEWS[] = {
    {"authentication.k8s.io/v1", "SelfSubjectReview", "selfsubjectreviews", true},
    {"authorization.k8s.io/v1", "SelfSubjectAccessReview", "selfsubjectaccessreviews", true},
    {"authorization.k8s.io/v1", "SelfSubjectRulesReview", "selfsubjectrulesreviews", true},
};

void query_done(Query *query)
{
    free(query->suffix);
}

static const Resource *if_listed(const Resource *resource, const char *verbs, const char *verb)
{
    return verbs && list_contains(verbs, verb) ? resource : NULL;
}

/* NULL unless the console may do that to it. */
static const Resource *allowed_resource(const char *plural, const char *verb)
{
    if (streq(plural, NAMESPACE.plural))
        return if_listed(&NAMESPACE, READ, verb);
    if (streq(plural, SECRET.plural))
        return if_listed(&SECRET, "patch,delete,describe-parameters,store-parameters", verb);
    for (size_t i = 0; i < COUNT(REVIEWS); i++)
        if (streq(plural, REVIEWS[i].plural))
            return if_listed(&REVIEWS[i], "create", verb);

    const Kind *kind = kind_named(plural);
    if (!kind || !streq(plural, kind->resource->plural))
        return NULL;
    return list_contains(READ, verb) ? kind->resource
                                     : if_listed(kind->resource, kind->console_verbs, verb);
}

bool query_is_name(const char *text)
{
    return *text && *text != '.' && !text[strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789-.")];
}

static int check_ref(QueryVerb verb, Ref ref, Error *error)
{
    bool reads = verb == QUERY_LIST || verb == QUERY_WATCH;
    bool needs_namespace = !reads && !ref.resource->cluster_scoped;
    bool needs_name = !reads && verb != QUERY_CREATE;

    if ((needs_namespace || *ref.namespace) && !query_is_name(ref.namespace))
        return fail(error, ERROR_INVALID, "\"%s\" is not the name of a namespace", ref.namespace);
    if ((needs_name || *ref.name) && !query_is_name(ref.name))
        return fail(error, ERROR_INVALID, "\"%s\" is not the name of a %s", ref.name,
                    ref.resource->kind);
    return 0;
}

static char *suffix_of(QueryVerb verb, const json_t *message)
{
    const char *name = json_text_at(message, "name");
    AUTO(char) *from = url_escape(json_text_at(message, "from"));
    AUTO(char) *only = format("%s%s", *name ? "&fieldSelector=metadata.name%3D" : "", name);

    if (verb == QUERY_LIST)
        return format("?limit=%d&continue=%s%s", PAGE_SIZE, from, only);
    if (verb == QUERY_WATCH)
        return format("?watch=1&allowWatchBookmarks=true&timeoutSeconds=%d&resourceVersion=%s%s",
                      (int)(WATCH_TIME / SECONDS), from, only);
    return xstrdup(json_bool_at(message, "dryRun") ? "?dryRun=All" : "");
}

int query_parse(const json_t *message, Query *ret, Error *error)
{
    const char *verb = json_text_at(message, "verb"), *plural = json_text_at(message, "resource");
    Query query = {0};
    while (query.verb < COUNT(VERBS) && !streq(VERBS[query.verb].name, verb))
        query.verb++;
    const Resource *resource = allowed_resource(plural, verb);
    if (query.verb == COUNT(VERBS) || !resource)
        return fail(error, ERROR_INVALID, "the console does not \"%s\" \"%s\"", verb, plural);

    Ref ref = {resource, json_text_at(message, "namespace"), json_text_at(message, "name")};
    if (check_ref(query.verb, ref, error) < 0)
        return -1;
    if (query_streams(&query) || query.verb == QUERY_CREATE)
        ref.name = NULL;

    query.suffix = suffix_of(query.verb, message);
    query.call = (KubeCall){VERBS[query.verb].method, ref, query.suffix};
    if (resource == &SECRET) /* so that no reply has its values */
        query.call.accept = AS_METADATA;
    if (!query_streams(&query))
        query.call.body = json_at(message, "body");
    if (query.verb == QUERY_PATCH)
        query.call.content_type = json_is_array(query.call.body) ? JSON_PATCH : MERGE_PATCH;
    if (query.verb == QUERY_WATCH)
        query.call.timeout = WATCH_TIME + WATCH_GRACE;
    *ret = query;
    return 0;
}
