#include "watch/kube/client.h"

#include <stdio.h>

#include "base/http/url.h"
#include "base/metrics.h"
#include "base/text.h"
#include "base/thread.h"

#define CALL_TIMEOUT (30 * SECONDS)
#define ATTEMPTS_MAX 10
#define PAGE_SIZE 250
#define PAGE_BYTES_MAX (256 * MIB)

static Metric requests_total = {METRIC_COUNTER, "rest_client_requests_total",
                                "Requests to the API server, by status code and method."};
static Metric request_duration = {METRIC_HISTOGRAM, "rest_client_request_duration_seconds",
                                  "Time taken by requests to the API server, other than watches."};

struct Kube {
    Http *http;
    Credentials *credentials;
    char *server, *host;
    json_t *impersonation; /* [[header, value]] */

    Mutex mutex;
    Usec throttled_until;
};

static void add_header(json_t *headers, const char *name, const json_t *value)
{
    if (*json_text(value))
        json_array_append_new(headers, json_pack("[ss]", name, json_text(value)));
}

static json_t *impersonation_of(const json_t *user)
{
    json_t *headers = json_array();
    add_header(headers, "Impersonate-User", json_at(user, "as"));
    add_header(headers, "Impersonate-Uid", json_at(user, "as-uid"));
    JSON_EACH(group, json_at(user, "as-groups"))
        add_header(headers, "Impersonate-Group", group);

    JSON_EACH_MEMBER(key, values, json_at(user, "as-user-extra")) {
        AUTO(char) *escaped = url_escape(key);
        AUTO(char) *name = format("Impersonate-Extra-%s", escaped);
        JSON_EACH(value, values)
            add_header(headers, name, value);
    }
    return headers;
}

Kube *kube_new(Http *http, Credentials *credentials)
{
    const KubeConfig *config = credentials_config(credentials);
    const char *server = json_text_at(config->cluster, "server");
    char *base = format("%s%.*s", strstr(server, "://") ? "" : "https://",
                        (int)(strlen(server) - ends_with(server, "/")), server);

    AUTO(Url) url = {0};
    Error ignored; /* the first call reports it */
    char *host = xstrdup(url_parse(base, &url, &ignored) < 0 ? "" : url.authority);
    return NEW(Kube, http, credentials, base, host, impersonation_of(config->user), MUTEX_INIT);
}

void kube_free(Kube *kube)
{
    if (!kube)
        return;
    json_decref(kube->impersonation);
    free(kube->server);
    free(kube->host);
    free(kube);
}

const char *kube_authority(const Kube *kube)
{
    return kube->host;
}

const Stop *kube_stop(const Kube *kube)
{
    return http_stop(kube->http);
}

static HttpHeader *headers_for(const Kube *kube, const KubeCall *call, const char *authorization)
{
    const char *content_type = text_or(call->content_type, "application/json");
    HttpHeader *headers = NULL;
    size_t count = 0;

    APPEND(headers, count, (HttpHeader){"Authorization", authorization});
    APPEND(headers, count, (HttpHeader){"Accept", text_or(call->accept, "application/json")});
    APPEND(headers, count, (HttpHeader){"Content-Type", call->body ? content_type : NULL});
    JSON_EACH(pair, kube->impersonation)
        APPEND(
            headers, count,
            (HttpHeader){json_text(json_array_get(pair, 0)), json_text(json_array_get(pair, 1))});
    APPEND(headers, count, (HttpHeader){0});
    return headers;
}

static void measure(const Kube *kube, const HttpRequest *request, int status, Usec took)
{
    char code[16] = "<error>";
    if (status)
        snprintf(code, sizeof code, "%d", status);
    AUTO(char) *counted =
        format("code=\"%s\",host=\"%s\",method=\"%s\"", code, kube->host, request->method);
    metric_add(&requests_total, counted, 1);

    AUTO(char) *timed = format("host=\"%s\",verb=\"%s\"", kube->host, request->method);
    if (!request->sink)
        metric_observe(&request_duration, timed, took);
}

static int attempt(Kube *kube, const KubeCall *call, HttpRequest request, HttpReply *reply,
                   Error *error)
{
    const json_t *cluster = credentials_config(kube->credentials)->cluster;
    AUTO(Identity) identity = {0};
    if (credentials_get(kube->credentials, kube_stop(kube), &identity, error) < 0)
        return -1;

    AUTO(char) *authorization = *identity.token ? format("Bearer %s", identity.token) : NULL;
    HttpHeader *headers = headers_for(kube, call, authorization);
    request.headers = headers;
    request.proxy = json_text_at(cluster, "proxy-url");
    request.tls = (HttpTls){identity.ca, identity.certificate, identity.key,
                            json_text_at(cluster, "tls-server-name"),
                            json_bool_at(cluster, "insecure-skip-tls-verify")};

    Usec start = clock_now();
    int result = http_perform(kube->http, &request, reply, error);
    measure(kube, &request, reply->status, clock_now() - start);
    free(headers);

    if (result < 0)
        credentials_reread(kube->credentials);
    if (reply->status == 401)
        credentials_refused(kube->credentials, &identity);
    return result;
}

static ErrorCode code_of(int status, const char *reason)
{
    switch (status) {
    case 400:
    case 413:
    case 422:
        return ERROR_INVALID;
    case 401:
    case 403:
        return ERROR_DENIED;
    case 404:
        return ERROR_NOT_FOUND;
    case 409:
        return streq(reason, "AlreadyExists") ? ERROR_EXISTS : ERROR_CONFLICT;
    default:
        return ERROR_FAILED;
    }
}

static int refusal(const Kube *kube, const HttpReply *reply, Error *error)
{
    AUTO(json_t) *status = json_loadb(buf_text(&reply->body), reply->body.size, 0, NULL);
    ErrorCode code = code_of(reply->status, json_text_at(status, "reason"));
    const char *message = json_text_at(status, "message");

    if (reply->status == 401)
        error_set(error, code, "the API server at %s refuses the credentials", kube->host);
    else if (*message)
        error_set(error, code, "%s", message);
    else
        error_set(error, code, "the API server at %s answered %d", kube->host, reply->status);
    error->status = reply->status;
    return -1;
}

/* Extends the client's wait to `until`, and gives its end. */
static Usec throttle_until(Kube *kube, Usec until)
{
    LOCKED(&kube->mutex);
    kube->throttled_until = MAX(kube->throttled_until, until);
    return kube->throttled_until;
}

static int await_throttle(Kube *kube, Usec deadline, Error *error)
{
    for (Usec until; (until = throttle_until(kube, 0)) > clock_now();) {
        if (until >= deadline)
            return fail(error, ERROR_UNREACHABLE,
                        "the API server at %s answered with Retry-After; waiting until %s",
                        kube->host, time_text(clock_wall() + until - clock_now()).text);
        if (!stop_sleep(kube_stop(kube), until - clock_now()))
            return fail(error, ERROR_CANCELLED, "stopped while waiting for %s", kube->host);
    }
    return 0;
}

int kube_call(Kube *kube, const KubeCall *call, HttpReply *reply, Error *error)
{
    AUTO(char) *path = ref_path(call->ref);
    AUTO(char) *url = format("%s%s%s", kube->server, path, text_or(call->suffix, ""));
    AUTO(char) *body = call->body ? json_print(call->body) : NULL;
    HttpRequest request = {
        .method = text_or(call->method, "GET"),
        .url = url,
        .body = body,
        .timeout = call->timeout ?: CALL_TIMEOUT,
        .sink = call->sink,
        .sink_data = call->sink_data,
    };
    Usec deadline = clock_now() + request.timeout;

    for (int attempts = 1;; attempts++) {
        if (await_throttle(kube, deadline, error) < 0 ||
            attempt(kube, call, request, reply, error) < 0)
            return -1;
        if (http_succeeded(reply))
            return 0;
        if (reply->status == 401 && attempts == 1)
            continue;

        reply->retry_after = MIN(reply->retry_after, KUBE_RETRY_AFTER_MAX);
        bool busy = (reply->status == 429 || reply->status >= 500) && reply->retry_after > 0;
        /* A watch or list gets 429 for as long as the server cannot fill that one kind's cache,
         * which must not stop the work on the others. */
        bool is_list = !*text_or(call->ref.name, "") && streq(text_or(call->method, "GET"), "GET");
        if (busy && !is_list)
            (void)throttle_until(kube, clock_now() + reply->retry_after);
        if (!busy || attempts == ATTEMPTS_MAX || clock_now() + reply->retry_after >= deadline)
            return refusal(kube, reply, error);
        (void)stop_sleep(kube_stop(kube), reply->retry_after);
    }
}

int kube_call_json(Kube *kube, const KubeCall *call, json_t **ret, Error *error)
{
    AUTO(HttpReply) reply = {0};
    if (kube_call(kube, call, &reply, error) < 0)
        return -1;
    if (ret && json_parse(reply.body.data, reply.body.size, ret, error) < 0) {
        error->code = ERROR_FAILED;
        return fail_within(error, "the reply of the API server at %s", kube->host);
    }
    return 0;
}

/* Without a name, the same call would act on the whole collection. */
static int call_on_object(Kube *kube, const KubeCall *call, json_t **ret, Error *error)
{
    Ref ref = call->ref;
    if (is_empty(ref.name) || (!ref.resource->cluster_scoped && is_empty(ref.namespace)))
        return fail(error, ERROR_NOT_FOUND, "no %s is named", ref.resource->kind);
    return kube_call_json(kube, call, ret, error);
}

/* Takes one kind of failure for success, and leaves `error` alone then. */
static int tolerate(ErrorCode code, int result, const Error *problem, Error *error)
{
    if (result >= 0 || problem->code == code)
        return 0;
    *error = *problem;
    return -1;
}

int kube_get(Kube *kube, Ref ref, json_t **ret, Error *error)
{
    return call_on_object(kube, &(KubeCall){.ref = ref}, ret, error);
}

int kube_find(Kube *kube, Ref ref, json_t **ret, Error *error)
{
    Error problem = {0};
    *ret = NULL;
    return tolerate(ERROR_NOT_FOUND, kube_get(kube, ref, ret, &problem), &problem, error);
}

int kube_list(Kube *kube, Ref collection, const char *selector, int limit, json_t **ret,
              Error *error)
{
    AUTO(char) *escaped = url_escape(text_or(selector, ""));
    AUTO(char) *query = format("?limit=%d&labelSelector=%s", limit, escaped);
    AUTO(json_t) *list = NULL;
    if (kube_call_json(kube, &(KubeCall){.ref = collection, .suffix = query}, &list, error) < 0)
        return -1;
    json_t *items = json_at(list, "items");
    *ret = json_is_array(items) ? json_incref(items) : json_array();
    return 0;
}

static bool add_to_buf(void *data, const char *bytes, size_t size)
{
    buf_add(data, bytes, size);
    return !((Buf *)data)->overflowed;
}

int kube_list_all(Kube *kube, Ref collection, json_t **ret, Error *error)
{
    const char *plural = collection.resource->plural;
    AUTO(json_t) *items = json_array();
    AUTO(char) *next = xstrdup("");
    do {
        AUTO(char) *query = format("?limit=%d&continue=%s", PAGE_SIZE, next);
        AUTO(Buf) text = buf_make(PAGE_BYTES_MAX);
        AUTO(HttpReply) reply = {0};
        KubeCall call = {"GET", collection, query, .sink = add_to_buf, .sink_data = &text};
        if (kube_call(kube, &call, &reply, error) < 0)
            return error->code == ERROR_NOT_FOUND
                       ? fail(error, ERROR_NOT_FOUND,
                              "this cluster has no %s; is lastop installed?", plural)
                       : -1;

        /* json_parse would refuse a page of large objects, for the operator's sake. */
        AUTO(json_t) *page = json_loadb(buf_text(&text), text.size, JSON_ALLOW_NUL, NULL);
        if (!page)
            return fail(error, ERROR_FAILED,
                        "the list of %s is not JSON, or a page is over %zu MiB", plural,
                        PAGE_BYTES_MAX / MIB);
        json_array_extend(items, json_at(page, "items"));
        replace_string(&next, url_escape(json_text_at(page, "metadata.continue")));
    } while (*next);
    *ret = TAKE(items);
    return 0;
}

int kube_create(Kube *kube, const Resource *resource, const json_t *object, json_t **ret,
                Error *error)
{
    KubeCall call = {"POST", {resource, namespace_of(object)}, .body = object};
    return kube_call_json(kube, &call, ret, error);
}

int kube_ensure(Kube *kube, const Resource *resource, const json_t *object, Error *error)
{
    Error problem = {0};
    int result = kube_create(kube, resource, object, NULL, &problem);
    return tolerate(ERROR_EXISTS, result, &problem, error);
}

int kube_update(Kube *kube, const Resource *resource, const json_t *object, json_t **ret,
                Error *error)
{
    KubeCall call = {"PUT", ref_to(resource, object), .body = object};
    return call_on_object(kube, &call, ret, error);
}

int kube_patch(Kube *kube, Ref ref, const json_t *patch, json_t **ret, Error *error)
{
    KubeCall call = {"PATCH", ref, .body = patch,
                     .content_type = json_is_array(patch) ? JSON_PATCH : MERGE_PATCH};
    return call_on_object(kube, &call, ret, error);
}

int kube_delete(Kube *kube, Ref ref, const char *uid, Error *error)
{
    AUTO(json_t) *options = json_pack("{ss}", "propagationPolicy", "Background");
    json_put_text(options, "preconditions.uid", uid);

    Error problem = {0};
    int result = call_on_object(kube, &(KubeCall){"DELETE", ref, .body = options}, NULL, &problem);
    bool replaced = problem.code == ERROR_CONFLICT && strstr(problem.message, "UID");
    return replaced ? 0 : tolerate(ERROR_NOT_FOUND, result, &problem, error);
}
