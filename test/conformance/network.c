#include "test/conformance/network.h"

#include "test/conformance/api_server.h"
#include "test/conformance/ledger.h"
#include "test/conformance/trial.h"
#include "test/conformance/wrap.h"

/* A request on its way. */
typedef struct {
    Request request;
    bool had_intent;
} Packet;

/* In place of the status of a reply. */
enum {
    NO_REPLY,
    NO_CONNECTION
};

static Packet *late;

static Packet *packet_new(const HttpRequest *sent)
{
    const char *host = strstr(sent->url, "://") + strlen("://");
    const char *path = strchr(host, '/'), *query = strchrnul(path, '?');
    return NEW(Packet, {xstrdup(text_or(sent->method, "GET")), xstrndup(host, path - host),
                        xstrndup(path, query - path), xstrdup(query + (*query == '?')),
                        sent->body ? json_loads(sent->body, 0, NULL) : NULL});
}

static void packet_free(Packet *packet)
{
    free(packet->request.method);
    free(packet->request.host);
    free(packet->request.path);
    free(packet->request.query);
    json_decref(packet->request.body);
    free(packet);
}
DEFINE_AUTO(Packet, packet_free)

static bool is_for_kubernetes(const Request *request)
{
    return streq(request->host, API_SERVER);
}

static bool is_write(const Request *request)
{
    const Peer *peer = trial.subject->peer;
    return peer->is_write && !is_for_kubernetes(request) ? peer->is_write(request)
                                                         : !streq(request->method, "GET");
}

/* A retry may be for another record, as OSM's instantiate is, so only the path's end counts. */
static bool is_alike(const Request *a, const Request *b)
{
    return streq(a->method, b->method) && streq(strrchr(a->path, '/'), strrchr(b->path, '/'));
}

static Reply deliver(const Packet *packet)
{
    const Request *request = &packet->request;
    ledger.intent_was_stored = packet->had_intent;
    return is_for_kubernetes(request) ? api_serve(request) : trial.subject->peer->serve(request);
}

static void deliver_unanswered(const Packet *packet)
{
    const Request *request = &packet->request;
    Reply reply = deliver(packet);
    trial_log("%s %s arrives, and its reply %d is lost", request->method, request->path,
              reply.status);
    if (trial.path && starts_with(request->path, trial.path) && reply.status < 300)
        ledger.observer_may_miss = true;
    json_decref(reply.body);
}

bool network_deliver_late(void)
{
    AUTO(Packet) *packet = TAKE(late);
    if (packet)
        deliver_unanswered(packet);
    return packet;
}

void network_close(void)
{
    if (late)
        packet_free(TAKE(late));
}

static Reply deliver_write(const Packet *packet)
{
    const Request *request = &packet->request;
    Fault fault = trial.scenario->fault;
    if (late && fault == LATE_BEFORE_RETRY && streq(late->request.host, request->host))
        network_deliver_late();
    Reply reply = deliver(packet);
    trial_log("write %d, %s %s: %d", trial.writes, request->method, request->path, reply.status);
    if (late && fault == LATE_AFTER_RETRY && is_alike(&late->request, request))
        network_deliver_late();
    return reply;
}

/* Takes `owned`. */
static Reply send_write(Packet *owned)
{
    AUTO(Packet) *packet = owned;
    /* A second effect is a violation anyway. */
    packet->had_intent = ledger.effects > 0 || ledger_has_intent();
    Fault fault = ++trial.writes == trial.chosen_write ? trial.scenario->fault : NO_FAULT;
    if (fault == NO_FAULT)
        return deliver_write(packet);

    trial_log("write %d, %s %s: the fault", trial.writes, packet->request.method,
              packet->request.path);
    if (fault == CRASH_AFTER || fault == REPLY_LOST)
        deliver_unanswered(packet);
    else if (fault_is_late(fault))
        late = TAKE(packet);
    trial.crashed = fault == CRASH_BEFORE || fault == CRASH_AFTER;
    return (Reply){fault == UNREACHABLE ? NO_CONNECTION : NO_REPLY};
}

static Reply exchange(const HttpRequest *sent)
{
    AUTO(Packet) *packet = packet_new(sent);
    if (!is_write(&packet->request))
        return deliver(packet);
    Reply reply = send_write(TAKE(packet));
    trial_note_write();
    return reply;
}

static int receive(const HttpRequest *sent, Reply answer, HttpReply *reply, Error *error)
{
    if (trial.crashed)
        return fail(error, ERROR_CANCELLED, "the process has crashed");
    if (answer.status == NO_CONNECTION)
        return fail(error, ERROR_UNREACHABLE, "the connection was refused");
    if (answer.status == NO_REPLY)
        return fail(error, ERROR_NO_REPLY, "the connection was cut");

    AUTO(json_t) *body = answer.body;
    AUTO(char) *text = body ? json_dumps(body, JSON_COMPACT) : xstrdup("");
    reply->status = answer.status;
    if (sent->sink && http_succeeded(reply))
        sent->sink(sent->sink_data, text, strlen(text));
    else
        buf_add_text(&reply->body, text);
    return 0;
}

WRAP(http_perform);
int __wrap_http_perform(UNUSED Http *http, const HttpRequest *request, HttpReply *reply,
                        Error *error)
{
    http_reply_done(reply);
    *reply = (HttpReply){.body = buf_make(BUF_UNLIMITED)};
    int result =
        receive(request, trial.crashed ? (Reply){NO_REPLY} : exchange(request), reply, error);

    HttpHooks hooks = http_hooks();
    const char *host = strstr(request->url, "://") + strlen("://");
    AUTO(char) *authority = xstrndup(host, strcspn(host, "/"));
    if (hooks.observe)
        hooks.observe(hooks.data, authority, reply, result < 0 ? error : NULL);
    return result;
}
