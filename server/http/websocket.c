#include "server/http/websocket.h"

#include <libwebsockets.h>
#include <utlist.h>

#include "base/log.h"
#include "base/text.h"
#include "base/thread.h"
#include "server/http/limits.h"

#define FRAGMENT_MAX (64 * KIB)
#define CLOSE_TRY_AGAIN_LATER 1013

/* All that libwebsockets needs of a request, to answer it. */
#define HANDSHAKE                                                                                  \
    "GET / HTTP/1.1\r\nHost: lastop\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"              \
    "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: %s\r\n\r\n"

typedef struct Message {
    struct Message *prev, *next;
    size_t size, sent;
    unsigned char bytes[]; /* LWS_PRE of room for lws_write, then the text */
} Message;

struct WebSocket {
    atomic_int references;
    const WebSocketHandlers *handlers;
    void *session;
    int fd;
    Buf incoming;
    WebSocket *next; /* among the arrivals */

    Mutex mutex;
    WebSockets *all; /* NULL once it has closed */
    Message *backlog;
    size_t backlog_size;
    int close_code; /* 0 until websocket_close */
};

/* Only their thread calls libwebsockets, except to wake that thread. */
struct WebSockets {
    atomic_size_t *bodies_size, backlogs_size;
    atomic_size_t users; /* the sockets, and the server until it stops */
    struct lws_context *context;
    Thread *thread;

    Mutex mutex;
    WebSocket *arrivals; /* that libwebsockets has yet to be given */
};

WebSocket *websocket_ref(WebSocket *socket)
{
    socket->references++;
    return socket;
}

void websocket_unref(WebSocket *socket)
{
    if (socket && --socket->references == 0)
        free(socket);
}

static size_t cost_of(const Message *message)
{
    return sizeof *message + LWS_PRE + message->size;
}

static bool is_full(const WebSocket *socket)
{
    return socket->backlog_size >= WEBSOCKET_BACKLOG_MAX ||
           (socket->backlog && socket->all->backlogs_size >= WEBSOCKET_BACKLOGS_MAX);
}

static void drop_message(WebSocket *socket, Message *message)
{
    DL_DELETE(socket->backlog, message);
    socket->backlog_size -= cost_of(message);
    socket->all->backlogs_size -= cost_of(message);
    free(message);
}

static void drop_incoming(WebSocket *socket)
{
    *socket->all->bodies_size -= socket->incoming.size;
    buf_done(&socket->incoming);
}

WebSocketResult websocket_send(WebSocket *socket, const char *text)
{
    LOCKED(&socket->mutex);
    if (!socket->all || socket->close_code)
        return WEBSOCKET_CLOSED;
    if (is_full(socket))
        return WEBSOCKET_FULL;

    size_t size = strlen(text);
    Message *message = xmalloc(sizeof *message + LWS_PRE + size + 1);
    *message = (Message){.size = size};
    memcpy(message->bytes + LWS_PRE, text, size + 1);
    if (!socket->backlog)
        lws_cancel_service(socket->all->context);
    DL_APPEND(socket->backlog, message);
    socket->backlog_size += cost_of(message);
    socket->all->backlogs_size += cost_of(message);
    return WEBSOCKET_SENT;
}

void websocket_close(WebSocket *socket, int code)
{
    LOCKED(&socket->mutex);
    if (!socket->all || socket->close_code)
        return;
    socket->close_code = code;
    lws_cancel_service(socket->all->context);
}

static void disconnect(WebSocket *socket)
{
    LOCKED(&socket->mutex);
    while (socket->backlog)
        drop_message(socket, socket->backlog); // NOLINT(clang-analyzer-unix.Malloc): it is unlinked
    drop_incoming(socket);
    if (--socket->all->users == 0)
        lws_cancel_service(socket->all->context);
    socket->all = NULL;
}

static void end(WebSocket *socket)
{
    disconnect(socket);
    socket->handlers->closed(socket->session);
    websocket_unref(socket);
}

static int hang_up(struct lws *connection, int code)
{
    lws_close_reason(connection, code, NULL, 0);
    return -1;
}

/* A long message goes in fragments. Each one's header overwrites text that has been sent. */
static int write_fragment(WebSocket *socket, struct lws *connection, bool *ret_drained)
{
    LOCKED(&socket->mutex);
    Message *message = socket->backlog;
    if (!message)
        return socket->close_code ? hang_up(connection, socket->close_code) : 0;

    size_t size = MIN(message->size - message->sent, FRAGMENT_MAX);
    bool last = message->sent + size == message->size;
    if (lws_write(connection, message->bytes + LWS_PRE + message->sent, size,
                  lws_write_ws_flags(LWS_WRITE_TEXT, message->sent == 0, last)) < 0)
        return -1;
    message->sent += size;
    if (last)
        drop_message(socket, message);

    *ret_drained = !socket->backlog && !socket->close_code;
    if (!*ret_drained)
        lws_callback_on_writable(connection);
    return 0;
}

static int on_writable(WebSocket *socket, struct lws *connection)
{
    bool drained = false;
    int result = write_fragment(socket, connection, &drained);
    if (drained && socket->handlers->drained)
        socket->handlers->drained(socket->session);
    return result;
}

static int on_fragment(WebSocket *socket, struct lws *connection, const char *bytes, size_t size)
{
    if (lws_frame_is_binary(connection))
        return hang_up(connection, LWS_CLOSE_STATUS_UNACCEPTABLE_OPCODE);
    buf_add(&socket->incoming, bytes, size);
    if (socket->incoming.overflowed)
        return hang_up(connection, LWS_CLOSE_STATUS_MESSAGE_TOO_LARGE);
    *socket->all->bodies_size += size;
    if (!lws_is_final_fragment(connection))
        return *socket->all->bodies_size > SERVER_BODIES_MAX
                   ? hang_up(connection, CLOSE_TRY_AGAIN_LATER)
                   : 0;

    if (socket->handlers->message)
        socket->handlers->message(socket->session, buf_text(&socket->incoming),
                                  socket->incoming.size);
    drop_incoming(socket);
    return 0;
}

static int on_event(struct lws *connection, enum lws_callback_reasons reason, UNUSED void *user,
                    void *in, size_t size)
{
    WebSocket *socket = connection ? lws_get_opaque_user_data(connection) : NULL;
    if (reason == LWS_CALLBACK_EVENT_WAIT_CANCELLED)
        lws_callback_on_writable_all_protocol(lws_get_context(connection),
                                              lws_get_protocol(connection));
    else if (socket && reason == LWS_CALLBACK_RECEIVE)
        return on_fragment(socket, connection, in, size);
    else if (socket && reason == LWS_CALLBACK_SERVER_WRITEABLE)
        return on_writable(socket, connection);
    else if (socket && reason == LWS_CALLBACK_ESTABLISHED)
        lws_callback_on_writable(connection);
    else if (socket && reason == LWS_CALLBACK_WSI_DESTROY)
        end(socket);
    return 0;
}

static WebSocket *take_arrivals(WebSockets *all)
{
    LOCKED(&all->mutex);
    return TAKE(all->arrivals);
}

static void run(void *data)
{
    WebSockets *all = data;
    while (all->users > 0 && lws_service(all->context, 0) >= 0)
        for (WebSocket *socket = take_arrivals(all), *next; socket; socket = next) {
            next = socket->next;
            struct lws *connection = lws_adopt_socket(all->context, socket->fd);
            if (connection)
                lws_set_opaque_user_data(connection, socket);
            else
                end(socket);
        }
}

static void on_log(UNUSED int level, const char *line)
{
    AUTO(char) *text = text_trim(xstrdup(line));
    log_debug("libwebsockets", "says", text);
}

static bool start(WebSockets *all)
{
    static const struct lws_protocols protocols[] = {
        {"text", on_event, .tx_packet_size = FRAGMENT_MAX}, {0}};
    static const lws_retry_bo_t pings = {
        .secs_since_valid_ping = WEBSOCKET_PING_SECONDS,
        .secs_since_valid_hangup = 2 * WEBSOCKET_PING_SECONDS,
    };
    lws_set_log_level(LLL_ERR, on_log);
    all->context = lws_create_context(&(struct lws_context_creation_info){
        .port = CONTEXT_PORT_NO_LISTEN_SERVER,
        .options = LWS_SERVER_OPTION_VALIDATE_UTF8,
        .protocols = protocols,
        .fd_limit_per_thread = 2 * SERVER_CONNECTIONS_MAX, /* with those that are closing */
        .retry_and_idle_policy = &pings,
        .gid = -1,
        .uid = -1,
    });
    if (all->context)
        all->thread = thread_start("websocket", run, all);
    return all->context;
}

WebSockets *websockets_new(atomic_size_t *bodies_size)
{
    return NEW(WebSockets, bodies_size, .users = 1, .mutex = MUTEX_INIT);
}

void websockets_free(WebSockets *all)
{
    all->users--;
    if (all->context) {
        lws_cancel_service(all->context);
        thread_join(all->thread);
        lws_context_destroy(all->context);
    }
    free(all);
}

int websockets_open(WebSockets *all, const WebSocketHandlers *handlers, void *data,
                    const Request *request)
{
    int pair[2];
    if ((!all->context && !start(all)) ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, pair) < 0)
        return -1;
    dprintf(pair[0], HANDSHAKE, request_header(request, "Sec-WebSocket-Key"));

    WebSocket *socket =
        NEW(WebSocket, .references = 1, .handlers = handlers, .fd = pair[1],
            .incoming = buf_make(WEBSOCKET_MESSAGE_MAX), .mutex = MUTEX_INIT, .all = all);
    all->users++;
    socket->session = handlers->opened(data, request, socket);

    LOCKED(&all->mutex);
    LL_PREPEND(all->arrivals, socket);
    lws_cancel_service(all->context);
    return pair[0];
}
