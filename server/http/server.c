#include "base/log.h"
#include "base/text.h"
#include "base/url.h"
#include "server/http/listener.h"

/* What libwebsockets counts as connections besides: the listening socket, and its wake-up pipe. */
#define OWN_DESCRIPTORS 3
/* For connections that have lost their place, and are not yet closed. */
#define SPARE_DESCRIPTORS 16

struct Server {
    Listener *listeners;
};

static int on_event(struct lws *connection, enum lws_callback_reasons reason, void *user, void *in,
                    size_t size)
{
    switch (reason) {
    case LWS_CALLBACK_OPENSSL_LOAD_EXTRA_SERVER_VERIFY_CERTS:
        certificate_attach(listener_of(connection)->certificate, user);
        return 0;
    case LWS_CALLBACK_EVENT_WAIT_CANCELLED:
        exchanges_resume(listener_of(connection));
        websockets_resume(listener_of(connection));
        return 0;
    case LWS_CALLBACK_SERVER_NEW_CLIENT_INSTANTIATED:
        connection_opened(connection);
        return 0;
    case LWS_CALLBACK_RAW_ADOPT: /* a CONNECT */
        return -1;
    case LWS_CALLBACK_RECEIVE:
    case LWS_CALLBACK_SERVER_WRITEABLE:
    case LWS_CALLBACK_CLOSED:
        return websocket_on_event(connection, reason, in, size);
    case LWS_CALLBACK_WSI_DESTROY:
        connection_closed(connection);
        websocket_on_event(connection, reason, in, size);
        return exchange_on_event(connection, reason, in, size);
    default:
        return connection ? exchange_on_event(connection, reason, in, size) : 0;
    }
}

static const struct lws_protocols PROTOCOLS[] = {
    {"http", on_event, sizeof(WebSocket *), .tx_packet_size = WRITE_SLICE},
    {0},
};

static const lws_retry_bo_t PINGS = {
    .secs_since_valid_ping = WEBSOCKET_PING_SECONDS,
    .secs_since_valid_hangup = 2 * WEBSOCKET_PING_SECONDS,
};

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

static int split_address(const char *address, char **ret_host, int *ret_port, Error *error)
{
    const char *colon = strrchr(address, ':');
    int64_t port = 0;
    if (!colon || !text_to_int(colon + 1, 0, 65535, &port))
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

static void wake(void *data)
{
    const Listener *listener = data;
    lws_cancel_service(listener->context);
}

static uint64_t options_for(const Listener *listener)
{
    bool ipv6 = *listener->host ? strchr(listener->host, ':') != NULL : has_ipv6();
    uint64_t options = LWS_SERVER_OPTION_EXPLICIT_VHOSTS | LWS_SERVER_OPTION_VALIDATE_UTF8 |
                       LWS_SERVER_OPTION_FAIL_UPON_UNABLE_TO_BIND;
    if (!ipv6)
        options |= LWS_SERVER_OPTION_DISABLE_IPV6;
    if (listener->certificate)
        options |= LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT | LWS_SERVER_OPTION_CREATE_VHOST_SSL_CTX |
                   LWS_SERVER_OPTION_DISABLE_OS_CA_CERTS;
    return options;
}

static int listener_bind(Listener *listener, const Site *site, Error *error)
{
    if (split_address(listener->address, &listener->host, &listener->port, error) < 0)
        return -1;
    if (site->certificate_file &&
        certificate_load(site->certificate_file, site->key_file, &listener->certificate, error) < 0)
        return -1;

    Usec idle = site->idle_timeout ? MAX(site->idle_timeout, SECONDS) : SERVER_IDLE_TIMEOUT;
    listener->silence_timeout = MIN(idle, SERVER_SILENCE_TIMEOUT);
    listener->transfer_timeout = MIN(6 * idle, SERVER_TRANSFER_TIMEOUT);

    const char *host = listener->host;
    struct lws_context_creation_info info = {
        .user = listener,
        .options = options_for(listener),
        .port = listener->port,
        .iface = !*host || streq(host, "0.0.0.0") || streq(host, "::") ? NULL : host,
        .protocols = PROTOCOLS,
        .alpn = "http/1.1",
        .fd_limit_per_thread = SERVER_CONNECTIONS_MAX + OWN_DESCRIPTORS + SPARE_DESCRIPTORS,
        .max_http_header_data = SERVER_HEAD_MAX,
        .keepalive_timeout = (int)(idle / SECONDS),
        .timeout_secs = listener->silence_timeout / SECONDS,
        .timeout_secs_ah_idle = listener->silence_timeout / SECONDS,
        .retry_and_idle_policy = &PINGS,
        .gid = -1,
        .uid = -1,
    };
    listener->context = lws_create_context(&info);
    struct lws_vhost *vhost = listener->context ? lws_create_vhost(listener->context, &info) : NULL;
    if (!vhost)
        return fail(error, ERROR_FAILED,
                    "cannot listen on %s: the port is taken, or the address is not this host's",
                    listener->address);
    listener->port = lws_get_vhost_listen_port(vhost);
    return 0;
}

static Listener *listener_for(Server *server, const char *address)
{
    for (Listener *listener = server->listeners; listener; listener = listener->next)
        if (streq(listener->address, address) && !ends_with(address, ":0"))
            return listener;

    Listener *listener = NEW(Listener, .address = xstrdup(address), .next = server->listeners);
    listener->workers = workers_new(SERVER_WORKERS, SERVER_BACKLOG_MAX, wake, listener);
    return server->listeners = listener;
}

int server_serve(Server *server, const char *address, const Site *site, Error *error)
{
    Listener *listener = listener_for(server, address);
    APPEND(listener->sites, listener->site_count, *site);
    if (listener->site_count == 1 && listener_bind(listener, site, error) < 0)
        return -1;
    if (!site->certificate_file != !listener->certificate)
        return fail(error, ERROR_INVALID, "%s cannot be served both with and without TLS", address);
    return listener->port;
}

int server_listen(Server *server, const char *address, const Route *routes, void *data,
                  Error *error)
{
    return server_serve(server, address, &(Site){routes, data}, error);
}

static void listener_run(void *data)
{
    Listener *listener = data;
    while (!listener->closing && lws_service(listener->context, 0) >= 0)
        continue;
}

void server_start(Server *server)
{
    for (Listener *listener = server->listeners; listener; listener = listener->next)
        listener->thread = thread_start("server", listener_run, listener);
}

/* Nobody may wake the context once it is being destroyed, so workers and WebSockets end first. */
static void listener_close(Listener *listener)
{
    listener->closing = true;
    if (listener->thread)
        wake(listener);
    thread_join(listener->thread);
    websockets_end(listener);
    workers_stop(listener->workers);
    if (listener->context)
        lws_context_destroy(listener->context);
    exchanges_resume(listener);
}

static void listener_free(Listener *listener)
{
    for (size_t i = 0; i < listener->site_count; i++)
        if (listener->sites[i].release)
            listener->sites[i].release(listener->sites[i].data);
    workers_free(listener->workers);
    certificate_free(listener->certificate);
    free(listener->sites);
    free(listener->host);
    free(listener->address);
    free(listener);
}

void server_free(Server *server)
{
    if (!server)
        return;
    for (Listener *listener = server->listeners; listener; listener = listener->next)
        listener_close(listener);
    for (Listener *listener = server->listeners, *next; listener; listener = next) {
        next = listener->next;
        listener_free(listener);
    }
    free(server);
}
