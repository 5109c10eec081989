#include "server/http/server.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

#include "base/file.h"
#include "base/text.h"
#include "server/http/listener.h"

struct Server {
    Listener *listeners;
};

/* Each WebSocket holds three descriptors, as does each request to a silent peer, and the usual soft
 * limit is 1,024. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        (void)setrlimit(RLIMIT_NOFILE, &limit);
    }
}

Server *server_new(void)
{
    raise_descriptor_limit();
    return NEW(Server, 0);
}

static bool has_ipv6(void)
{
    AUTO(Fd) fd = socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return fd >= 0;
}

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} SocketAddress;

static int parse_address(const char *address, SocketAddress *ret, Error *error)
{
    const char *colon = strrchr(address, ':');
    int64_t port = 0;
    if (!colon || !text_to_int(colon + 1, 0, 65535, &port))
        return fail(error, ERROR_INVALID, "\"%s\" is neither :PORT nor HOST:PORT", address);

    size_t length = colon - address, brackets = length >= 2 && *address == '[';
    AUTO(char) *given = xstrndup(address + brackets, length - 2 * brackets);
    const char *host = streq(given, "localhost") ? "127.0.0.1" : given;
    if (!*host)
        host = has_ipv6() ? "::" : "0.0.0.0";

    struct sockaddr_in v4 = {AF_INET, htons(port)};
    struct sockaddr_in6 v6 = {AF_INET6, htons(port)};
    if (inet_pton(AF_INET, host, &v4.sin_addr) == 1)
        ret->v4 = v4;
    else if (inet_pton(AF_INET6, host, &v6.sin6_addr) == 1)
        ret->v6 = v6;
    else
        return fail(error, ERROR_INVALID, "the host in \"%s\" is not an IP address", address);
    return 0;
}

static int open_socket(Listener *listener, Error *error)
{
    SocketAddress at = {0};
    if (parse_address(listener->address, &at, error) < 0)
        return -1;

    Endpoint *endpoint = &listener->endpoint;
    socklen_t size = sizeof at;
    int fd = socket(at.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), on = 1;
    listener->socket = fd;
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) < 0 ||
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) < 0 ||
        bind(fd, &at.any, size) < 0 || listen(fd, SOMAXCONN) < 0 ||
        getsockname(fd, &at.any, &size) < 0 ||
        watch_descriptor(endpoint->epoll, fd, EPOLLIN, &listener->ready) < 0 ||
        watch_descriptor(endpoint->epoll, endpoint->wake, EPOLLIN, &listener->ready) < 0)
        return fail_errno(error, "cannot listen on %s", listener->address);
    listener->port = ntohs(at.v4.sin_port); /* both families have it there */
    return 0;
}

static int set_up(Listener *listener, const Site *site, Error *error)
{
    Usec idle = site->idle_timeout ? MAX(site->idle_timeout, SECONDS) : SERVER_IDLE_TIMEOUT;
    listener->endpoint.idle_timeout = idle;
    listener->endpoint.silence_timeout = MIN(idle, SERVER_SILENCE_TIMEOUT);
    listener->endpoint.transfer_timeout = MIN(6 * idle, SERVER_TRANSFER_TIMEOUT);

    if (site->certificate_file &&
        certificate_load(site->certificate_file, site->key_file, &listener->certificate, error) < 0)
        return -1;
    return open_socket(listener, error);
}

static Listener *listener_for(Server *server, const char *address)
{
    for (Listener *listener = server->listeners; listener; listener = listener->next)
        if (streq(listener->address, address) && !ends_with(address, ":0"))
            return listener;

    Listener *listener = NEW(Listener, xstrdup(address), .socket = -1, .next = server->listeners);
    Endpoint *endpoint = &listener->endpoint;
    endpoint->workers = (Workers){MUTEX_INIT, COND_INIT};
    endpoint->websockets = websockets_new(&endpoint->bodies_size);
    endpoint->epoll = epoll_create1(EPOLL_CLOEXEC);
    endpoint->wake = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    return server->listeners = listener;
}

int server_serve(Server *server, const char *address, const Site *site, Error *error)
{
    Listener *listener = listener_for(server, address);
    APPEND(listener->endpoint.sites, listener->endpoint.site_count, *site);
    if (listener->endpoint.site_count == 1 && set_up(listener, site, error) < 0)
        return -1;
    if (!site->certificate_file != !listener->certificate)
        return fail(error, ERROR_INVALID, "%s cannot be served both with and without TLS", address);
    return listener->port;
}

void server_start(Server *server)
{
    for (Listener *listener = server->listeners; listener; listener = listener->next)
        listener->thread = thread_start("server", listener_run, listener);
}

static void listener_stop(Listener *listener)
{
    listener->closing = true;
    eventfd_write(listener->endpoint.wake, 1);
    thread_join(listener->thread);
    websockets_free(listener->endpoint.websockets);
}

static void listener_free(Listener *listener)
{
    Endpoint *endpoint = &listener->endpoint;
    for (size_t i = 0; i < endpoint->site_count; i++)
        if (endpoint->sites[i].release)
            endpoint->sites[i].release(endpoint->sites[i].data);
    free(endpoint->sites);
    fd_done(&endpoint->epoll);
    fd_done(&endpoint->wake);
    fd_done(&listener->socket);
    certificate_free(listener->certificate);
    free(listener->address);
    free(listener);
}

void server_free(Server *server)
{
    if (!server)
        return;
    for (Listener *listener = server->listeners; listener; listener = listener->next)
        listener_stop(listener);
    for (Listener *listener = server->listeners, *next; listener; listener = next) {
        next = listener->next;
        listener_free(listener);
    }
    free(server);
}
