#include "base/http/dns.h"

#include <ares.h>
#include <arpa/inet.h>
#include <poll.h>

#include "base/buf.h"
#include "base/json.h"
#include "base/text.h"

/* Before a query is first sent again, or to the next server. */
#define RESEND_AFTER (1 * SECONDS)

typedef struct {
    bool finished;
    int status;
    Buf addresses;
} Lookup;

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

/* Waits for c-ares' sockets or its next timer, and lets it handle what has happened. */
static void process_events(ares_channel channel, const Stop *stop, Usec deadline)
{
    ares_socket_t sockets[ARES_GETSOCK_MAXNUM];
    struct pollfd fds[ARES_GETSOCK_MAXNUM + 1];
    unsigned wanted = (unsigned)ares_getsock(channel, sockets, ARES_GETSOCK_MAXNUM);
    for (size_t i = 0; i < ARES_GETSOCK_MAXNUM; i++) {
        bool reads = wanted >> i & 1, writes = wanted >> (i + ARES_GETSOCK_MAXNUM) & 1;
        fds[i] = (struct pollfd){reads || writes ? sockets[i] : -1,
                                 (short)((reads ? POLLIN : 0) | (writes ? POLLOUT : 0))};
    }
    fds[ARES_GETSOCK_MAXNUM] = (struct pollfd){stop_fd(stop), POLLIN};

    struct timeval longest = {.tv_sec = 1}, storage;
    const struct timeval *next = ares_timeout(channel, &longest, &storage);
    Usec wake = clock_now() + next->tv_sec * SECONDS + next->tv_usec;
    (void)poll(fds, COUNT(fds), clock_poll_timeout(MIN(wake, deadline)));

    /* One socket at a time, since handling it may change the set. */
    ares_socket_t readable = ARES_SOCKET_BAD, writable = ARES_SOCKET_BAD;
    for (size_t i = 0; i < ARES_GETSOCK_MAXNUM; i++) {
        if (fds[i].revents & ~POLLOUT)
            readable = fds[i].fd;
        if (fds[i].revents & POLLOUT)
            writable = fds[i].fd;
    }
    ares_process_fd(channel, readable, writable);
}

/* One call of dns_resolve. */
typedef struct {
    const char *host;
    Usec deadline;
    const Stop *stop;
    char *addresses; /* NULL until some are found */
    int status;      /* of the query for the host's name as it is */
    char *failed;    /* the first name for which the servers gave no usable answer, or NULL */
} Search;

static void search_done(Search *search)
{
    free(search->addresses);
    free(search->failed);
}
DEFINE_AUTO_VALUE(Search, search_done)

/* Asks for one name. `source` is "f" for /etc/hosts, or "b" for DNS. Returns c-ares' status. */
static int look_up(Search *search, const char *source, const char *name, Usec deadline)
{
    Lookup lookup = {.addresses = buf_make(KIB)};
    struct ares_options options = {.timeout = RESEND_AFTER / MILLISECONDS,
                                   .lookups = (char *)source};
    struct ares_addrinfo_hints hints = {.ai_family = AF_UNSPEC, .ai_socktype = SOCK_STREAM};

    ares_channel channel;
    int status = ares_init_options(&channel, &options, ARES_OPT_TIMEOUTMS | ARES_OPT_LOOKUPS);
    if (status == ARES_SUCCESS) {
        ares_getaddrinfo(channel, name, NULL, &hints, on_answer, &lookup);
        while (!lookup.finished && !stop_requested(search->stop) && clock_now() < deadline)
            process_events(channel, search->stop, deadline);
        status = lookup.finished ? lookup.status : ARES_ETIMEOUT;
        ares_destroy(channel);
    }

    AUTO(char) *addresses = buf_steal(&lookup.addresses);
    if (!*addresses)
        return status == ARES_SUCCESS ? ARES_ENODATA : status;
    search->addresses = TAKE(addresses);
    return ARES_SUCCESS;
}

/* The absolute names that `host` may stand for, in the order of resolv.conf(5). */
static json_t *candidates_for(const char *host, const struct ares_options *config)
{
    if (ends_with(host, "."))
        return json_pack("[o]", json_string_nocheck(host));

    json_t *names = json_array();
    for (int i = 0; i < config->ndomains; i++) {
        const char *domain = config->domains[i];
        AUTO(char) *name = format("%s.%s%s", host, domain, ends_with(domain, ".") ? "" : ".");
        if (*domain && !streq(domain, "."))
            json_array_append_new(names, json_string_nocheck(name));
    }

    int dots = 0;
    for (const char *c = host; *c; c++)
        dots += *c == '.';
    AUTO(char) *as_it_is = format("%s.", host);
    json_array_insert_new(names, dots >= config->ndots ? 0 : json_array_size(names),
                          json_string_nocheck(as_it_is));
    return names;
}

static bool is_over(const Search *search)
{
    return search->addresses || stop_requested(search->stop);
}

/* c-ares' own search ends at the first SERVFAIL, REFUSED or timeout, where glibc's goes on. Each
 * name but the last gets half of the time that is left, so that a silent domain does not use it
 * all. */
static void search_dns(Search *search, const struct ares_options *config)
{
    AUTO(json_t) *names = candidates_for(search->host, config);
    for (size_t i = 0, count = json_array_size(names); i < count && !is_over(search); i++) {
        const char *name = json_text(json_array_get(names, i));
        Usec reserved = i + 1 < count ? (search->deadline - clock_now()) / 2 : 0;
        int status = look_up(search, "b", name, search->deadline - reserved);

        if (strlen(name) <= strlen(search->host) + strlen("."))
            search->status = status;
        else if (status != ARES_ENOTFOUND && status != ARES_ENODATA && !search->failed)
            search->failed = xstrdup(name);
    }
}

static int read_config(struct ares_options *ret)
{
    ares_channel channel;
    int mask = 0, status = ares_init_options(&channel, ret, mask);
    if (status != ARES_SUCCESS)
        return status;
    status = ares_save_options(channel, ret, &mask);
    ares_destroy(channel);
    return status;
}

int dns_resolve(const char *host, Usec deadline, const Stop *stop, char **ret, Error *error)
{
    AUTO(Search) search = {host, deadline, stop, .status = ARES_ENOTFOUND};
    struct ares_options config = {0};
    int status = read_config(&config);
    for (const char *source = text_or(config.lookups, ""); *source && !is_over(&search); source++)
        if (*source == 'f')
            (void)look_up(&search, "f", host, deadline);
        else
            search_dns(&search, &config);
    ares_destroy_options(&config);

    if (stop_requested(stop))
        return fail(error, ERROR_CANCELLED, "stopped while resolving %s", host);
    if (!search.addresses)
        return fail(error, ERROR_UNREACHABLE, "cannot resolve %s: %s%s%s", host,
                    ares_strerror(status == ARES_SUCCESS ? search.status : status),
                    search.failed ? "; DNS gave no usable answer for " : "",
                    text_or(search.failed, ""));
    *ret = TAKE(search.addresses);
    return 0;
}
