#include "server/http/exchange.h"

#include <sys/eventfd.h>

#include "base/text.h"

/* A refused body up to this size is read and dropped, so that its connection can serve on. */
#define DISCARD_MAX (32 * MIB)

static void exchange_enter(Exchange *x, Phase phase)
{
    x->phase = phase;
    x->since = clock_now();
}

void exchange_init(Exchange *x, Endpoint *endpoint, Buf *output, Phase phase)
{
    *x = (Exchange){.endpoint = endpoint, .output = output, .site = endpoint->sites};
    x->reader = reader_make();
    x->response = response_make();
    exchange_enter(x, phase);
}

static void drop_body(Exchange *x)
{
    Buf *body = &x->reader.request.body;
    x->endpoint->bodies_size -= body->size;
    buf_done(body);
}

void exchange_done(Exchange *x)
{
    drop_body(x);
    reader_done(&x->reader);
    response_done(&x->response);
}

static void refuse(Exchange *x, int status, const char *message)
{
    x->route = NULL;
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

static void respond(Exchange *x)
{
    if (x->response.body.overflowed || x->response.headers.overflowed) {
        buf_truncate(&x->response.headers, 0);
        refuse(x, 500, "the response is too large");
    }
    x->reader.is_last |= !x->reader.is_complete;
    response_print(&x->response, !streq(x->reader.request.method, "HEAD"), x->reader.is_last,
                   x->output);
    response_done(&x->response);
    drop_body(x);
    exchange_enter(x, PHASE_SENDING);
}

/* Also lists the methods that the path has, and picks the Site that words a refusal. */
static void find_route(Exchange *x, Request *request, Buf *allowed)
{
    const char *method = streq(request->method, "HEAD") ? "GET" : request->method;
    const Endpoint *endpoint = x->endpoint;
    for (const Site *site = endpoint->sites; site < endpoint->sites + endpoint->site_count; site++)
        for (const Route *route = site->routes; route->path; route++) {
            if (!request_match(request, route->path))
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

static void admit(Exchange *x, Request *request)
{
    AUTO(Buf) allowed = buf_make(KIB);
    find_route(x, request, &allowed);

    if (x->site->admit && !x->site->admit(x->site->data, request, &x->response)) {
        x->route = NULL;
    } else if (!x->route && allowed.size > 0) {
        response_header(&x->response, "Allow", allowed.data);
        refuse(x, 405, "this path does not take that method");
    } else if (!x->route) {
        refuse(x, 404, "there is nothing at this path");
    } else if (x->reader.length > x->site->body_max) {
        refuse_size(x);
    } else if (x->route->websocket && !x->reader.wants_websocket) {
        refuse(x, 426, "this path takes only a WebSocket");
    } else {
        request->body = buf_make(x->site->body_max);
    }
}

static void on_head(Exchange *x)
{
    Reader *reader = &x->reader;
    exchange_enter(x, PHASE_BODY);
    admit(x, &reader->request);
    if (!x->route && (reader->chunked || reader->expects_continue || reader->length > DISCARD_MAX))
        respond(x);
    else if (reader->expects_continue)
        buf_add_text(x->output, "HTTP/1.1 100 Continue\r\n\r\n");
}

static void run_work(Job *job)
{
    Exchange *x = (Exchange *)job;
    int wake = x->endpoint->wake;
    x->route->work(x->site->data, &x->reader.request, &x->response);
    x->worked = true; /* from here on, `x` may be gone */
    eventfd_write(wake, 1);
}

static void answer(Exchange *x)
{
    const Route *route = x->route;
    if (route && route->handle)
        route->handle(x->site->data, &x->reader.request, &x->response);

    if (route && route->websocket && x->response.status == 200) {
        exchange_enter(x, PHASE_UPGRADED);
        return;
    }
    if (route && route->work && (!route->handle || x->response.deferred)) {
        x->job.run = run_work;
        exchange_enter(x, PHASE_WORKING);
        if (workers_submit(&x->endpoint->workers, &x->job))
            return;
        refuse(x, 503, "too many requests are waiting");
    }
    respond(x);
}

bool exchange_resume(Exchange *x)
{
    if (!x->worked)
        return false;
    respond(x);
    return true;
}

/* Returns false if it has refused to read on. */
static bool check_body(Exchange *x, const Buf *body)
{
    if (x->route && body->overflowed)
        refuse_size(x);
    else if (body->size > 0 && x->endpoint->bodies_size > SERVER_BODIES_MAX)
        refuse(x, 503, "too many large requests are under way");
    else if (clock_now() > x->since + x->endpoint->transfer_timeout)
        refuse(x, 408, "the body took too long");
    else
        return true;
    return false;
}

size_t exchange_feed(Exchange *x, const char *bytes, size_t size)
{
    if (x->phase == PHASE_IDLE)
        exchange_enter(x, PHASE_HEAD);

    Error error;
    const Buf *body = &x->reader.request.body;
    size_t before = body->size;
    int used = reader_feed(&x->reader, bytes, size, &error);
    x->endpoint->bodies_size += body->size - before;

    if (used < 0) {
        refuse(x, 400, error.message);
        respond(x);
        return size;
    }
    if (x->phase == PHASE_HEAD && x->reader.has_head)
        on_head(x);
    else if (x->phase == PHASE_BODY && !check_body(x, body))
        respond(x);
    else if (x->reader.is_complete)
        answer(x);
    return used;
}
