/* The functions that move bytes return 1 if they got on, 0 if they must wait, and -1 at the end. */

#include "server/http/connection.h"

#include <openssl/err.h>
#include <sys/epoll.h>

/* So that a fast client does not keep the others waiting. */
#define STEPS_PER_TURN 16

int watch_descriptor(int epoll, int fd, uint32_t events, bool *flag)
{
    return epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){events | EPOLLET, {flag}});
}

/* A socket that cannot be watched is shut down, and so its connection ends at the next step. */
static BIO *adopt_socket(Connection *c, int fd)
{
    if (watch_descriptor(c->exchange.endpoint->epoll, fd, EPOLLIN | EPOLLOUT, &c->ready) < 0)
        shutdown(fd, SHUT_RDWR);
    return BIO_new_socket(fd, BIO_CLOSE);
}

/* Closing alone would leave it in epoll while a child that is being started has a copy. */
static void close_socket(Connection *c, BIO *bio)
{
    if (bio)
        epoll_ctl(c->exchange.endpoint->epoll, EPOLL_CTL_DEL, (int)BIO_get_fd(bio, NULL), NULL);
    BIO_free_all(bio);
}

Connection *connection_new(Endpoint *endpoint, int fd, SSL_CTX *tls)
{
    Transit empty = {buf_make(BUF_UNLIMITED)};
    Connection *c = NEW(Connection, .input = empty, .output = empty, .ready = true);
    exchange_init(&c->exchange, endpoint, &c->output.bytes, PHASE_HEAD);
    c->client = adopt_socket(c, fd);
    if (tls) {
        BIO *encrypted = BIO_new_ssl(tls, false);
        if (!encrypted)
            abort();
        c->client = BIO_push(encrypted, c->client);
    }
    return c;
}

void connection_free(Connection *c)
{
    close_socket(c, c->client);
    close_socket(c, c->websocket);
    exchange_done(&c->exchange);
    buf_done(&c->input.bytes);
    buf_done(&c->output.bytes);
    free(c);
}

static int take(Transit *transit, size_t size)
{
    transit->taken += size;
    if (transit->taken == transit->bytes.size) {
        buf_done(&transit->bytes);
        transit->taken = 0;
    }
    return 1;
}

static int receive(BIO *from, Transit *transit)
{
    char bytes[16 * KIB];
    size_t size = 0;
    ERR_clear_error();
    if (BIO_read_ex(from, bytes, sizeof bytes, &size) <= 0)
        return BIO_should_retry(from) ? 0 : -1;
    buf_add(&transit->bytes, bytes, size);
    return 1;
}

static int transmit(Transit *transit, BIO *to)
{
    const Buf *bytes = &transit->bytes;
    size_t size = 0;
    ERR_clear_error();
    if (BIO_write_ex(to, bytes->data + transit->taken, bytes->size - transit->taken, &size) <= 0)
        return BIO_should_retry(to) ? 0 : -1;
    return take(transit, size);
}

static int relay(BIO *from, Transit *transit, BIO *to)
{
    return transit->bytes.size > 0 ? transmit(transit, to) : receive(from, transit);
}

/* Closing a socket that has unread bytes resets it, and the client may then lose the response. So
 * only our side is shut, and what the client still sends is dropped. */
static int end_exchange(Connection *c)
{
    Exchange *x = &c->exchange;
    bool is_last = x->reader.is_last;
    exchange_done(x);
    exchange_init(x, x->endpoint, x->output, is_last ? PHASE_CLOSING : PHASE_IDLE);
    if (is_last) {
        BIO_ssl_shutdown(c->client);
        shutdown((int)BIO_get_fd(c->client, NULL), SHUT_WR);
    }
    return 1;
}

/* libwebsockets cannot take over a TLS connection, so it gets the bytes through a socket pair. */
static int relay_websocket(Connection *c)
{
    Exchange *x = &c->exchange;
    if (!c->websocket) {
        int fd = websockets_open(x->endpoint->websockets, x->route->websocket, x->site->data,
                                 &x->reader.request);
        if (fd < 0)
            return -1;
        c->websocket = adopt_socket(c, fd);
    }
    bool receives = c->output.bytes.size == 0, transmits = c->input.bytes.size > 0;
    int out = relay(c->websocket, &c->output, c->client);
    if (out < 0 && receives) {
        /* libwebsockets has closed it, and the client has been sent all up to that. */
        close_socket(c, TAKE(c->websocket));
        x->reader.is_last = true;
        return end_exchange(c);
    }
    int in = relay(c->client, &c->input, c->websocket);
    /* What libwebsockets wrote before it stopped reading, such as why, must still get out. */
    if (in < 0 && transmits)
        in = take(&c->input, c->input.bytes.size - c->input.taken);
    if (in > 0)
        x->since = clock_now(); /* so that it does not count as quiet */
    return in < 0 || out < 0 ? -1 : in || out;
}

static int step(Connection *c)
{
    Exchange *x = &c->exchange;
    if (x->phase == PHASE_UPGRADED)
        return relay_websocket(c);
    if (x->phase == PHASE_WORKING)
        return exchange_resume(x);
    if (c->output.bytes.size > 0)
        return transmit(&c->output, c->client);
    if (x->phase == PHASE_SENDING)
        return end_exchange(c);

    Transit *input = &c->input;
    size_t size = input->bytes.size - input->taken;
    if (size == 0)
        return receive(c->client, input);
    if (x->phase == PHASE_CLOSING)
        return take(input, size);
    return take(input, exchange_feed(x, input->bytes.data + input->taken, size));
}

bool connection_serve(Connection *c)
{
    if (!c->ready && c->exchange.phase != PHASE_WORKING)
        return true;
    int result = step(c);
    if (result > 0)
        c->active_at = clock_now();
    for (int i = 1; i < STEPS_PER_TURN && result > 0; i++)
        result = step(c);
    c->ready = result > 0;
    return result >= 0;
}

Usec connection_deadline(const Connection *c)
{
    const Exchange *x = &c->exchange;
    const Endpoint *endpoint = x->endpoint;
    switch (x->phase) {
    case PHASE_IDLE:
        return x->since + endpoint->idle_timeout;
    case PHASE_HEAD:
        return x->since + endpoint->silence_timeout;
    case PHASE_BODY: /* the exchange answers one that takes too long in all */
        return c->active_at + endpoint->silence_timeout;
    case PHASE_SENDING:
    case PHASE_CLOSING:
        return MIN(c->active_at + endpoint->silence_timeout, x->since + endpoint->transfer_timeout);
    case PHASE_UPGRADED: /* libwebsockets' pings find a dead client, unless they are stuck here */
        return c->output.bytes.size > 0 ? c->active_at + SERVER_TRANSFER_TIMEOUT : NEVER;
    case PHASE_WORKING:
        break;
    }
    return NEVER;
}
