#include "base/dns.h"

#include <ares.h>
#include <arpa/inet.h>
#include <poll.h>

#include "base/buf.h"

#define SOCKETS_MAX 16

typedef struct {
    struct pollfd fds[1 + SOCKETS_MAX]; /* the stop, then c-ares' sockets */
    size_t count;
    bool finished;
    int status;
    Buf addresses;
} Lookup;

static void on_socket(void *data, ares_socket_t fd, int readable, int writable)
{
    Lookup *lookup = data;
    size_t i = 1;
    while (i < lookup->count && lookup->fds[i].fd != fd)
        i++;
    if (i == COUNT(lookup->fds))
        return;

    short events = (short)((readable ? POLLIN : 0) | (writable ? POLLOUT : 0));
    if (events) {
        lookup->fds[i] = (struct pollfd){.fd = fd, .events = events};
        lookup->count = MAX(lookup->count, i + 1);
    } else if (i < lookup->count) {
        lookup->fds[i] = lookup->fds[--lookup->count];
    }
}

static void add_address(Buf *list, const struct sockaddr *address)
{
    char text[INET6_ADDRSTRLEN];
    const char *comma = list->size ? "," : "";
    const struct sockaddr_in *v4 = (const void *)address;
    const struct sockaddr_in6 *v6 = (const void *)address;

    if (address->sa_family == AF_INET)
        buf_printf(list, "%s%s", comma, inet_ntop(AF_INET, &v4->sin_addr, text, sizeof text));
    else if (address->sa_family == AF_INET6)
        buf_printf(list, "%s[%s]", comma, inet_ntop(AF_INET6, &v6->sin6_addr, text, sizeof text));
}

static void on_answer(void *data, int status, UNUSED int timeouts, struct ares_addrinfo *answer)
{
    Lookup *lookup = data;
    lookup->finished = true;
    lookup->status = status;
    if (!answer)
        return;
    for (const struct ares_addrinfo_node *node = answer->nodes; node; node = node->ai_next)
        add_address(&lookup->addresses, node->ai_addr);
    ares_freeaddrinfo(answer);
}

static void step(ares_channel channel, Lookup *lookup, Usec deadline)
{
    struct timeval longest = {.tv_sec = 1}, storage;
    const struct timeval *next = ares_timeout(channel, &longest, &storage);
    Usec wake = clock_now() + next->tv_sec * SECONDS + next->tv_usec;
    (void)poll(lookup->fds, lookup->count, clock_poll_timeout(MIN(wake, deadline)));

    /* One socket at a time, since handling it may change the set. */
    ares_socket_t readable = ARES_SOCKET_BAD, writable = ARES_SOCKET_BAD;
    for (size_t i = 1; i < lookup->count; i++) {
        if (lookup->fds[i].revents & ~POLLOUT)
            readable = lookup->fds[i].fd;
        if (lookup->fds[i].revents & POLLOUT)
            writable = lookup->fds[i].fd;
    }
    ares_process_fd(channel, readable, writable);
}

int dns_resolve(const char *host, Usec deadline, const Stop *stop, char **ret, Error *error)
{
    Lookup lookup = {
        .fds = {{.fd = stop_fd(stop), .events = POLLIN}},
        .count = 1,
        .addresses = buf_make(KIB),
    };
    struct ares_options options = {.sock_state_cb = on_socket, .sock_state_cb_data = &lookup};
    struct ares_addrinfo_hints hints = {.ai_family = AF_UNSPEC, .ai_socktype = SOCK_STREAM};

    ares_channel channel;
    int status = ares_init_options(&channel, &options, ARES_OPT_SOCK_STATE_CB);
    if (status == ARES_SUCCESS) {
        ares_getaddrinfo(channel, host, NULL, &hints, on_answer, &lookup);
        while (!lookup.finished && !stop_requested(stop) && clock_now() < deadline)
            step(channel, &lookup, deadline);
        status = lookup.finished ? lookup.status : ARES_ETIMEOUT;
        ares_destroy(channel);
    }

    AUTO(char) *addresses = buf_steal(&lookup.addresses);
    if (stop_requested(stop))
        return fail(error, ERROR_CANCELLED, "stopped while resolving %s", host);
    if (!*addresses)
        return fail(error, ERROR_UNREACHABLE, "cannot resolve %s: %s", host,
                    ares_strerror(status == ARES_SUCCESS ? ARES_ENODATA : status));
    *ret = TAKE(addresses);
    return 0;
}
