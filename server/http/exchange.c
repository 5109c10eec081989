/* One request and its response, from the head to the last byte sent.
 *
 *     RECEIVING --> RECEIVED --> WORKING --> SENDING
 *
 * A request without a body skips the first two, and one that is answered at once the third. The
 * functions that return an int tell libwebsockets to go on with 0, and to hang up with -1. */

#include <strings.h>

#include "base/text.h"
#include "server/http/chunked.h"
#include "server/http/listener.h"

/* A refused body is read and dropped up to this size, since most clients would miss an answer that
 * came while they were still sending. */
#define DISCARD_MAX (32 * MIB)
#define REPEATED_ENDS_MAX 64

typedef enum {
    PHASE_RECEIVING,
    PHASE_RECEIVED,
    PHASE_WORKING,
    PHASE_SENDING,
} Phase;

typedef struct {
    Job job; /* first, so that a Job is its Exchange */
    Listener *listener;
    struct lws *connection; /* NULL once the client has left */
    const Site *site;
    const Route *route; /* NULL once the request is refused */
    Request request;
    Response response;

    Phase phase;
    Usec deadline;
    Framing framing;
    Chunked chunked;
    size_t received, ends_seen, sent;
    Buf output;
} Exchange;

static void drop_body(Exchange *x)
{
    x->listener->bodies_size -= x->request.body.size;
    buf_done(&x->request.body);
    x->request.body = buf_make(0);
}

static void exchange_free(Exchange *x)
{
    if (x->connection)
        lws_set_opaque_user_data(x->connection, NULL);
    drop_body(x);
    request_done(&x->request);
    response_done(&x->response);
    buf_done(&x->output);
    free(x);
}

static void refuse(Exchange *x, int status, const char *message)
{
    x->route = NULL;
    drop_body(x);
    if (status == 503)
        response_header(&x->response, "Retry-After", "1");
    if (x->site->refuse)
        x->site->refuse(&x->response, status, message);
    else
        response_text(&x->response, status, "%s", message);
}

static void refuse_size(Exchange *x)
{
    AUTO(char) *message = format("the body is larger than %zu bytes", x->site->body_max);
    refuse(x, 413, message);
}

/* Also lists the methods that the path has, and picks the Site that words a refusal. */
static void find_route(Exchange *x, Buf *allowed)
{
    const char *method = streq(x->request.method, "HEAD") ? "GET" : x->request.method;
    x->site = x->listener->sites;
    for (const Site *site = x->site; site < x->listener->sites + x->listener->site_count; site++)
        for (const Route *route = site->routes; route->path; route++) {
            if (!request_match(&x->request, route->path))
                continue;
            x->site = site;
            if (streq(route->method, method)) {
                x->route = route;
                return;
            }
            if (!strstr(buf_text(allowed), route->method))
                buf_add_item(allowed, route->method);
        }
}

/* Does all that the head alone allows. */
static Exchange *exchange_new(struct lws *connection)
{
    Exchange *x = NEW(Exchange, .listener = listener_of(connection), .connection = connection,
                      .response = response_make(), .framing.last = true);
    lws_set_opaque_user_data(connection, x);
    connection_used(connection, false);
    x->deadline = clock_now() + x->listener->transfer_timeout;

    AUTO(Buf) allowed = buf_make(KIB);
    head_read_target(connection, &x->request);
    find_route(x, &allowed);
    head_read_headers(connection, x->site, &x->request);
    x->request.body = buf_make(x->site->body_max);

    Error error;
    if (head_read_framing(connection, x->request.method, &x->framing, &error) < 0) {
        refuse(x, 400, error.message);
    } else if (x->site->admit && !x->site->admit(x->site->data, &x->request, &x->response)) {
        x->route = NULL;
        drop_body(x);
    } else if (!x->route && allowed.size > 0) {
        response_header(&x->response, "Allow", allowed.data);
        refuse(x, 405, "this path does not take that method");
    } else if (!x->route) {
        refuse(x, 404, "there is nothing at this path");
    } else if ((uint64_t)x->framing.length > x->site->body_max) {
        refuse_size(x);
    }
    return x;
}

static int send_more(Exchange *x)
{
    struct lws *connection = x->connection;
    size_t size = MIN(x->output.size - x->sent, WRITE_SLICE);
    if (size > 0 &&
        lws_write(connection, (unsigned char *)x->output.data + x->sent, size, LWS_WRITE_HTTP) < 0)
        return -1;
    x->sent += size;

    if (x->sent < x->output.size || lws_partial_buffered(connection)) {
        lws_set_timeout(connection, PENDING_TIMEOUT_HTTP_CONTENT,
                        (int)(x->listener->silence_timeout / SECONDS));
        lws_callback_on_writable(connection);
        return clock_now() < x->deadline ? 0 : -1;
    }
    bool last = x->framing.last;
    exchange_free(x);
    return last || lws_http_transaction_completed(connection) ? -1 : 0;
}

static void prepare_output(Exchange *x)
{
    static const char room[LWS_PRE]; /* that lws_write wants before the data */
    if (x->response.body.overflowed || x->response.headers.overflowed) {
        buf_truncate(&x->response.headers, 0);
        refuse(x, 500, "the response is too large");
    }
    x->phase = PHASE_SENDING;
    x->deadline = clock_now() + x->listener->transfer_timeout;
    x->output = buf_make(BUF_UNLIMITED);
    buf_add(&x->output, room, x->sent = sizeof room);
    response_print(&x->response, !streq(x->request.method, "HEAD"), x->framing.last, &x->output);
    buf_done(&x->response.body);
}

static void run_work(Job *job)
{
    Exchange *x = (Exchange *)job;
    x->route->work(x->site->data, &x->request, &x->response);
}

static int answer(Exchange *x)
{
    if (x->route && x->route->websocket)
        refuse(x, 426, "this path takes only a WebSocket");
    if (x->route && x->route->handle)
        x->route->handle(x->site->data, &x->request, &x->response);

    if (x->route && x->route->work && (!x->route->handle || x->response.deferred)) {
        x->job.run = run_work;
        if (workers_submit(x->listener->workers, &x->job)) {
            x->phase = PHASE_WORKING;
            connection_used(x->connection, true);
            lws_set_timeout(x->connection, NO_PENDING_TIMEOUT, 0);
            /* Or a client that leaves would keep the loop spinning. */
            lws_rx_flow_control(x->connection, false);
            return 0;
        }
        refuse(x, 503, "too many requests are waiting");
    }
    prepare_output(x);
    return send_more(x);
}

void exchanges_resume(Listener *listener)
{
    for (Exchange *x; (x = (Exchange *)workers_collect(listener->workers));) {
        if (!x->connection) {
            exchange_free(x);
            continue;
        }
        prepare_output(x);
        connection_used(x->connection, false);
        lws_set_timeout(x->connection, PENDING_TIMEOUT_HTTP_CONTENT,
                        (int)(listener->silence_timeout / SECONDS));
        lws_rx_flow_control(x->connection, true);
        lws_callback_on_writable(x->connection);
    }
}

static int on_head(Exchange *x)
{
    if (!x->framing.chunked && x->framing.length == 0)
        return answer(x);
    if (!x->route && (x->framing.expects_continue || (uint64_t)x->framing.length > DISCARD_MAX)) {
        x->framing.last = true;
        return answer(x);
    }
    if (!x->framing.expects_continue)
        return 0;

    unsigned char line[LWS_PRE + 32] = {0};
    int size = snprintf((char *)line + LWS_PRE, 32, "HTTP/1.1 100 Continue\r\n\r\n");
    return lws_write(x->connection, line + LWS_PRE, size, LWS_WRITE_HTTP) < 0 ? -1 : 0;
}

/* The answer waits for the socket's next turn, by when a garbled body has shown; see on_body_end.
 */
static int stop_receiving(Exchange *x)
{
    x->phase = PHASE_RECEIVED;
    lws_callback_on_writable(x->connection);
    return 0;
}

static int give_up_receiving(Exchange *x, int status, const char *message)
{
    if (x->route)
        refuse(x, status, message);
    x->framing.last = true;
    return stop_receiving(x);
}

static int on_body(Exchange *x, const char *bytes, size_t size)
{
    x->received += size;
    if (x->phase != PHASE_RECEIVING)
        return x->framing.last || size == 0 ? 0 : -1;

    size_t before = x->request.body.size;
    if (x->framing.chunked)
        chunked_feed(&x->chunked, bytes, size, &x->request.body);
    else
        buf_add(&x->request.body, bytes, size);
    x->listener->bodies_size += x->request.body.size - before;

    if (x->route && x->request.body.overflowed)
        refuse_size(x);
    if (x->route && x->listener->bodies_size > SERVER_BODIES_MAX)
        refuse(x, 503, "too many large requests are under way");

    if (x->chunked.state == CHUNKED_BROKEN)
        return give_up_receiving(x, 400, "the body's chunks are malformed");
    if (x->received > x->site->body_max + DISCARD_MAX)
        return give_up_receiving(x, 413, "the body is too large");
    if (clock_now() > x->deadline)
        return give_up_receiving(x, 408, "the body took too long");
    return x->chunked.state == CHUNKED_DONE ? stop_receiving(x) : 0;
}

/* If a request with a body is pipelined behind another, libwebsockets 4.1 gives its head for its
 * body, and then reports the end for ever. Hanging up makes the client send it again by itself. */
static int on_body_end(Exchange *x)
{
    if (x->phase != PHASE_RECEIVING)
        return x->phase == PHASE_RECEIVED && ++x->ends_seen > REPEATED_ENDS_MAX ? -1 : 0;
    return x->received == (uint64_t)x->framing.length ? stop_receiving(x) : -1;
}

static int on_writable(Exchange *x)
{
    if (x->phase == PHASE_RECEIVED)
        return answer(x);
    return x->phase == PHASE_SENDING ? send_more(x) : 0;
}

/* Blanking `protocol` makes libwebsockets go on as with any request. So a refusal is an ordinary
 * response, and an offer of HTTP/2 is passed over. */
static int on_upgrade(struct lws *connection, char *protocol)
{
    /* It has answered an unknown protocol itself, and `protocol` may be freed. */
    if (lws_hdr_total_length(connection, WSI_TOKEN_UPGRADE) == 0)
        return -1;

    Exchange *x = exchange_new(connection);
    if (x->route && x->route->websocket && strcasecmp(protocol, "websocket") == 0) {
        if (x->route->handle)
            x->route->handle(x->site->data, &x->request, &x->response);
        if (x->response.status == 200)
            return 0;
        x->route = NULL;
    }
    *protocol = '\0';
    return 0;
}

static int on_upgraded(Exchange *x)
{
    websocket_begin(TAKE(x->connection), x->route->websocket, x->site->data, &x->request);
    exchange_free(x);
    return 0;
}

static int on_closed(Exchange *x)
{
    lws_set_opaque_user_data(TAKE(x->connection), NULL);
    if (x->phase != PHASE_WORKING)
        exchange_free(x);
    return 0;
}

int exchange_on_event(struct lws *connection, enum lws_callback_reasons reason, void *in,
                      size_t size)
{
    Exchange *x = lws_get_opaque_user_data(connection);
    switch (reason) {
    case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE:
        return x ? -1 : on_upgrade(connection, in);
    case LWS_CALLBACK_ESTABLISHED:
        return x ? on_upgraded(x) : -1;
    case LWS_CALLBACK_HTTP:
        return on_head(x ? x : exchange_new(connection));
    case LWS_CALLBACK_HTTP_BODY:
        return x ? on_body(x, in, size) : -1;
    case LWS_CALLBACK_HTTP_BODY_COMPLETION:
        return x ? on_body_end(x) : -1;
    case LWS_CALLBACK_HTTP_WRITEABLE:
        return x ? on_writable(x) : 0;
    case LWS_CALLBACK_WSI_DESTROY:
        return x ? on_closed(x) : 0;
    default:
        return 0;
    }
}
