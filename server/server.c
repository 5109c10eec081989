#include "server/server.h"

#include <errno.h>
#include <libwebsockets.h>
#include <stdatomic.h>

#include "base/log.h"
#include "base/text.h"
#include "base/thread.h"
#include "base/url.h"

#define CONNECTIONS_MAX 256
#define BODY_MAX (16 * MIB)

typedef struct Listener {
    const char *address;
    char *host;
    const Route *routes;
    void *data;
    struct Listener *next;
} Listener;

struct Server {
    struct lws_context *context;
    Listener *listeners;
    Thread *thread;
    atomic_bool closing;
};

/* Per connection: the body that waits for the socket, after the room that lws_write wants. */
typedef struct {
    Buf pending;
} Session;

static void dispatch(struct lws *socket, const char *path, Response *response)
{
    const Server *server = lws_context_user(lws_get_context(socket));
    const char *address = lws_get_vhost_name(lws_get_vhost(socket));
    bool reads = lws_hdr_total_length(socket, WSI_TOKEN_GET_URI) > 0 ||
                 lws_hdr_total_length(socket, WSI_TOKEN_HEAD_URI) > 0;

    for (const Listener *listener = server->listeners; listener; listener = listener->next)
        for (const Route *route = listener->routes; route->path; route++)
            if (reads && streq(listener->address, address) && streq(route->path, path)) {
                route->handle(listener->data, response);
                return;
            }
    response->status = reads ? 404 : 405;
    buf_add_text(&response->body, reads ? "not found\n" : "only GET is served\n");
}

static int on_request(struct lws *socket, Session *session, const char *path)
{
    Response response = {200, "text/plain; charset=utf-8", buf_make(BODY_MAX)};
    dispatch(socket, path, &response);
    AUTO(Buf) body = response.body;

    unsigned char head[LWS_PRE + 512] = {0}, *start = head + LWS_PRE, *at = start;
    unsigned char *end = head + sizeof head;
    if (lws_add_http_common_headers(socket, response.status, response.content_type, body.size, &at,
                                    end) ||
        lws_finalize_write_http_header(socket, start, &at, end))
        return -1;
    if (lws_hdr_total_length(socket, WSI_TOKEN_HEAD_URI) > 0)
        return lws_http_transaction_completed(socket);

    buf_done(&session->pending);
    session->pending = buf_make(BUF_UNLIMITED);
    buf_add(&session->pending, head, LWS_PRE);
    buf_add(&session->pending, body.data, body.size);
    lws_callback_on_writable(socket);
    return 0;
}

static int on_writable(struct lws *socket, Session *session)
{
    AUTO(Buf) body = session->pending;
    session->pending = (Buf){0};
    if (!body.data)
        return 0;
    if (lws_write(socket, (unsigned char *)body.data + LWS_PRE, body.size - LWS_PRE,
                  LWS_WRITE_HTTP_FINAL) < 0)
        return -1;
    return lws_http_transaction_completed(socket);
}

static int on_event(struct lws *socket, enum lws_callback_reasons reason, void *user, void *in,
                    size_t size)
{
    Session *session = user;
    switch (reason) {
    case LWS_CALLBACK_HTTP:
        return on_request(socket, session, in);
    case LWS_CALLBACK_HTTP_WRITEABLE:
        return session ? on_writable(socket, session) : 0;
    case LWS_CALLBACK_HTTP_BODY_COMPLETION:
        return 0;
    case LWS_CALLBACK_HTTP_DROP_PROTOCOL:
    case LWS_CALLBACK_CLOSED_HTTP:
        if (session)
            buf_done(&session->pending);
        return 0;
    default:
        return lws_callback_http_dummy(socket, reason, user, in, size);
    }
}

static const struct lws_protocols protocols[] = {{"http", on_event, sizeof(Session)}, {0}};

static void on_log(UNUSED int level, const char *line)
{
    AUTO(char) *text = text_trim(xstrdup(line));
    log_debug("libwebsockets", "says", text);
}

Server *server_new(void)
{
    lws_set_log_level(LLL_ERR, on_log);
    return NEW(Server, 0);
}

/* Made for the first listener, so that a server without any costs nothing. */
static struct lws_context *context_of(Server *server)
{
    struct lws_context_creation_info info = {
        .options = LWS_SERVER_OPTION_EXPLICIT_VHOSTS,
        .fd_limit_per_thread = CONNECTIONS_MAX, /* else its tables follow RLIMIT_NOFILE */
        .user = server,
        .gid = -1,
        .uid = -1,
    };
    if (!server->context)
        server->context = lws_create_context(&info);
    return server->context;
}

static int split_address(const char *address, char **ret_host, int *ret_port, Error *error)
{
    const char *colon = strrchr(address, ':');
    int64_t port = 0;
    if (!colon || !text_to_int(colon + 1, 1, 65535, &port))
        return fail(error, ERROR_INVALID, "\"%s\" is neither :PORT nor HOST:PORT", address);

    size_t length = colon - address, brackets = length >= 2 && *address == '[';
    AUTO(char) *host = xstrndup(address + brackets, length - 2 * brackets);
    if (streq(host, "localhost"))
        replace_string(&host, xstrdup("127.0.0.1"));
    if (*host && !url_is_address(host))
        return fail(error, ERROR_INVALID, "the host in \"%s\" is not an IP address", address);
    *ret_host = TAKE(host);
    *ret_port = (int)port;
    return 0;
}

static bool has_ipv6(void)
{
    int fd = socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return fd >= 0 && close(fd) == 0;
}

int server_listen(Server *server, const char *address, const Route *routes, void *data,
                  Error *error)
{
    char *host = NULL;
    int port = 0;
    if (split_address(address, &host, &port, error) < 0)
        return -1;

    bool shared = false;
    for (const Listener *other = server->listeners; other; other = other->next)
        shared |= streq(other->address, address);
    server->listeners = NEW(Listener, address, host, routes, data, server->listeners);

    bool everywhere = !*host || streq(host, "0.0.0.0") || streq(host, "::");
    bool ipv6 = *host ? strchr(host, ':') != NULL : has_ipv6();
    struct lws_context_creation_info info = {
        .vhost_name = address,
        .port = port,
        .iface = everywhere ? NULL : host,
        .protocols = protocols,
        .options = LWS_SERVER_OPTION_FAIL_UPON_UNABLE_TO_BIND |
                   (ipv6 ? 0 : LWS_SERVER_OPTION_DISABLE_IPV6),
    };
    if (!shared && (!context_of(server) || !lws_create_vhost(server->context, &info)))
        return fail(error, ERROR_FAILED,
                    "cannot listen on %s: the port is taken, or the address is not this host's",
                    address);
    return 0;
}

static void server_run(void *data)
{
    Server *server = data;
    while (!server->closing && lws_service(server->context, 0) >= 0)
        continue;
}

void server_start(Server *server)
{
    if (server->context)
        server->thread = thread_start("server", server_run, server);
}

void server_free(Server *server)
{
    if (!server)
        return;
    server->closing = true;
    if (server->thread)
        lws_cancel_service(server->context);
    thread_join(server->thread);
    if (server->context)
        lws_context_destroy(server->context);

    for (Listener *listener = server->listeners, *next; listener; listener = next) {
        next = listener->next;
        free(listener->host);
        free(listener);
    }
    free(server);
}
