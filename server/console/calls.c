#include "server/console/calls.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <utlist.h>

#include "base/digest.h"
#include "base/text.h"
#include "base/thread.h"
#include "server/console/query.h"
#include "server/console/secrets.h"
#include "watch/kube/framer.h"

typedef struct Call {
    Calls *calls;
    WebSocket *socket;
    int64_t id;
    json_t *message;
    size_t slots;
    Digest user; /* of the token */
    Query query;
    KubeConfig signed_in; /* the cluster, and the browser's token */

    Stop *stop;
    Thread *thread;
    atomic_bool finished;
    struct Call *next;
} Call;

struct Calls {
    const KubeConfig *config;
    Credentials *configured_user; /* NULL where users sign in */
    Call *running;

    Mutex mutex;
    Cond room;
};

/* A list or a watch on its way to the browser. */
typedef struct {
    Call *call;
    Framer framer;
    Buf items;
} Relay;

void calls_wake(Calls *calls)
{
    LOCKED(&calls->mutex);
    pthread_cond_broadcast(&calls->room);
}

/* Waits for a slow browser, which in turn holds back the API server. */
static void reply(Call *call, const char *field, const char *json)
{
    Calls *calls = call->calls;
    AUTO(char) *text = format("{\"id\":%" PRId64 ",\"%s\":%s}", call->id, field, json);

    LOCKED(&calls->mutex);
    while (!stop_requested(call->stop) && websocket_send(call->socket, text) == WEBSOCKET_FULL)
        cond_wait_until(&calls->room, &calls->mutex, NEVER);
}

static char *print_error(const Error *error)
{
    int status = error->status                    ? error->status
                 : error->code == ERROR_INVALID   ? 400
                 : error->code == ERROR_NOT_FOUND ? 404
                                                  : 502;
    AUTO(json_t) *json = json_pack("{si so}", "status", status, "message",
                                   json_clean_string(error->message, sizeof error->message));
    return json_print(json);
}

/* managedFields is often most of an object, and no page shows it. */
static void on_frame(void *data, Span frame)
{
    Relay *relay = data;
    if (frame.size == 0)
        return;
    bool is_event = relay->call->query.verb == QUERY_WATCH;
    Span object = is_event ? scan_member(frame, "object") : frame;
    Span fields = scan_path(object, "metadata.managedFields");
    size_t before = fields.size ? (size_t)(fields.data - frame.data) : frame.size;
    size_t after = before + fields.size;

    buf_add_char(&relay->items, relay->items.size ? ',' : '[');
    buf_add(&relay->items, frame.data, before);
    buf_add_text(&relay->items, fields.size ? "null" : "");
    buf_add(&relay->items, frame.data + after, frame.size - after);
}

static bool on_bytes(void *data, const char *bytes, size_t size)
{
    Relay *relay = data;
    framer_feed(&relay->framer, bytes, size);
    if (relay->items.size > 0) {
        buf_add_char(&relay->items, ']');
        reply(relay->call, "items", buf_text(&relay->items));
        buf_done(&relay->items);
    }
    return true;
}

static int stream(Call *call, Kube *kube, json_t **ret, Error *error)
{
    bool lists = call->query.verb == QUERY_LIST;
    Relay relay = {call, framer_make(lists ? 2 : 0, on_frame, &relay), buf_make(BUF_UNLIMITED)};
    KubeCall request = call->query.call;
    request.sink = on_bytes;
    request.sink_data = &relay;

    AUTO(HttpReply) unused = {0};
    int result = kube_call(kube, &request, &unused, error);
    Span metadata = scan_member(span_of(buf_text(&relay.framer.rest)), "metadata");
    if (result == 0 && lists && (relay.framer.depth > 0 || metadata.size == 0))
        result = fail(error, ERROR_FAILED, "the API server's reply is not a whole list");
    if (result == 0 && lists)
        result = json_parse(metadata.data, metadata.size, ret, error);
    framer_done(&relay.framer);
    return result;
}

static int perform(Call *call, json_t **ret, Error *error)
{
    Credentials *configured = call->calls->configured_user;
    AUTO(Credentials) *signed_in = configured ? NULL : credentials_new(&call->signed_in);
    AUTO(Http) *http = http_new(call->stop);
    AUTO(Kube) *kube = kube_new(http, configured ?: signed_in);
    const Query *query = &call->query;

    switch (query->verb) {
    case QUERY_LIST:
    case QUERY_WATCH:
        return stream(call, kube, ret, error);
    case QUERY_DESCRIBE_PARAMETERS:
        return console_describe_parameters(kube, query->call.ref, query->call.body, ret, error);
    case QUERY_STORE_PARAMETERS:
        return console_store_parameters(kube, query->call.ref, query->call.body, error);
    case QUERY_REVIEW_PARAMETERS:
        return console_review_parameters(kube, query->call.ref, query->call.body, ret, error);
    case QUERY_CREATE_WITH_PARAMETERS:
        return console_create_with_parameters(kube, query->call.ref, query->call.body, error);
    case QUERY_DELETE: /* whose reply may be the whole object */
        return kube_call_json(kube, &query->call, NULL, error);
    case QUERY_CREATE:
    case QUERY_PATCH:
        break;
    }
    return kube_call_json(kube, &query->call, ret, error);
}

static void call_run(void *data)
{
    Call *call = data;
    AUTO(json_t) *result = NULL;
    Error error = {0};
    bool failed = perform(call, &result, &error) < 0;

    AUTO(char) *json = failed ? print_error(&error) : result ? json_print(result) : xstrdup("{}");
    reply(call, failed ? "error" : "result", json);
    call->finished = true;
}

static void call_free(Call *call)
{
    thread_join(call->thread);
    stop_free(call->stop);
    kubeconfig_done(&call->signed_in);
    query_done(&call->query);
    json_decref(call->message);
    websocket_unref(call->socket);
    free(call);
}
DEFINE_AUTO(Call, call_free)

static void reap(Calls *calls)
{
    for (Call **link = &calls->running; *link;) {
        Call *call = *link;
        if (call->finished) {
            *link = call->next;
            call_free(call);
        } else {
            link = &call->next;
        }
    }
}

static int check_room(const Calls *calls, const Call *wanted, Error *error)
{
    size_t all = wanted->slots, of_user = all, of_tab = all;
    for (const Call *call = calls->running; call; call = call->next) {
        all += call->slots;
        of_user += streq(call->user.hex, wanted->user.hex) ? call->slots : 0;
        of_tab += call->socket == wanted->socket ? call->slots : 0;
    }
    size_t reserve = wanted->query.verb == QUERY_WATCH ? 0 : CALLS_RESERVE;
    if (of_tab > CALLS_PER_SOCKET_MAX)
        error_set(error, ERROR_FAILED, "the console takes %d calls at once from a tab",
                  CALLS_PER_SOCKET_MAX);
    else if (of_user > CALLS_PER_TOKEN_MAX + reserve && !calls->configured_user)
        error_set(error, ERROR_FAILED,
                  "the console takes %d calls at once from a user; close some tabs",
                  CALLS_PER_TOKEN_MAX);
    else if (all > CALLS_MAX + reserve)
        error_set(error, ERROR_FAILED, "the console is busy: it takes %d calls at once", CALLS_MAX);
    else
        return 0;
    error->status = 429;
    return -1;
}

/* This thread must not block, so a full socket is closed: with no answer the page would hang. */
static void refuse(const Call *call, const Error *error)
{
    AUTO(char) *json = print_error(error);
    AUTO(char) *text = format("{\"id\":%" PRId64 ",\"error\":%s}", call->id, json);
    if (websocket_send(call->socket, text) == WEBSOCKET_FULL)
        websocket_close(call->socket, 4429);
}

void calls_start(Calls *calls, WebSocket *socket, const char *token, json_t *message, size_t weight)
{
    AUTO(Call) *call = NEW(Call, calls, websocket_ref(socket), json_int_at(message, "id"), message,
                           1 + weight / CALL_WEIGHT, digest_of(DIGEST_SHA256, token));
    Error error = {0};
    reap(calls);
    if (query_parse(message, &call->query, &error) < 0 || check_room(calls, call, &error) < 0) {
        refuse(call, &error);
        return;
    }

    if (!calls->configured_user)
        call->signed_in = (KubeConfig){json_deep_copy(calls->config->cluster),
                                       json_pack("{ss}", "token", token), xstrdup("")};
    call->stop = stop_new();
    call->thread = thread_start("console", call_run, call);
    LL_PREPEND(calls->running, call);
    call = NULL;
}

void calls_cancel(Calls *calls, const WebSocket *socket, int64_t id)
{
    for (Call *call = calls->running; call; call = call->next)
        if (call->socket == socket && (id == ALL_CALLS || call->id == id) &&
            query_streams(&call->query))
            stop_request(call->stop);
    calls_wake(calls);
    reap(calls);
}

Calls *calls_new(const KubeConfig *config, bool as_configured_user)
{
    return NEW(Calls, config, as_configured_user ? credentials_new(config) : NULL,
               .mutex = MUTEX_INIT, .room = COND_INIT);
}

void calls_free(Calls *calls)
{
    for (Call *call = calls->running; call; call = call->next)
        stop_request(call->stop);
    calls_wake(calls);
    for (Call *call = calls->running, *next; call; call = next) {
        next = call->next;
        call_free(call);
    }
    credentials_free(calls->configured_user);
    free(calls);
}
