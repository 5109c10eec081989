#include <utlist.h>

#include "server/http/listener.h"

#define CLOSE_TRY_AGAIN_LATER 1013

typedef struct Message {
    struct Message *prev, *next;
    size_t size, sent;
    unsigned char bytes[]; /* LWS_PRE of room for lws_write, then the text */
} Message;

struct WebSocket {
    atomic_int references;

    /* For the listener's thread. */
    const WebSocketHandlers *handlers;
    void *session;
    Buf incoming;
    WebSocket *prev, *next;

    Mutex mutex;
    struct lws *connection; /* NULL once it has closed */
    Listener *listener;
    Message *backlog;
    size_t backlog_size;
    int close_code; /* 0 until websocket_close */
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
           (socket->backlog && socket->listener->backlogs_size >= WEBSOCKET_BACKLOGS_MAX);
}

static void drop_message(WebSocket *socket, Message *message)
{
    DL_DELETE(socket->backlog, message);
    socket->backlog_size -= cost_of(message);
    socket->listener->backlogs_size -= cost_of(message);
    free(message);
}

static void drop_incoming(WebSocket *socket)
{
    socket->listener->bodies_size -= socket->incoming.size;
    buf_done(&socket->incoming);
}

WebSocketResult websocket_send(WebSocket *socket, const char *text)
{
    LOCKED(&socket->mutex);
    if (!socket->connection || socket->close_code)
        return WEBSOCKET_CLOSED;
    if (is_full(socket))
        return WEBSOCKET_FULL;

    size_t size = strlen(text);
    Message *message = xmalloc(sizeof *message + LWS_PRE + size + 1);
    *message = (Message){.size = size};
    memcpy(message->bytes + LWS_PRE, text, size + 1);
    if (!socket->backlog)
        lws_cancel_service(socket->listener->context);
    DL_APPEND(socket->backlog, message);
    socket->backlog_size += cost_of(message);
    socket->listener->backlogs_size += cost_of(message);
    return WEBSOCKET_SENT;
}

void websocket_close(WebSocket *socket, int code)
{
    LOCKED(&socket->mutex);
    if (!socket->connection || socket->close_code)
        return;
    socket->close_code = code;
    lws_cancel_service(socket->listener->context);
}

void websocket_begin(struct lws *connection, const WebSocketHandlers *handlers, void *data,
                     const Request *request)
{
    WebSocket *socket = NEW(WebSocket, .references = 1, .handlers = handlers,
                            .incoming = buf_make(WEBSOCKET_MESSAGE_MAX), .mutex = MUTEX_INIT,
                            .connection = connection, .listener = listener_of(connection));
    lws_set_opaque_user_data(connection, NULL);
    *(WebSocket **)lws_wsi_user(connection) = socket;
    DL_APPEND(listener_of(connection)->websockets, socket);
    socket->session = handlers->opened(data, request, socket);
}

static void disconnect(WebSocket *socket)
{
    LOCKED(&socket->mutex);
    *(WebSocket **)lws_wsi_user(socket->connection) = NULL;
    socket->connection = NULL;
    for (Message *message = socket->backlog, *next; message; message = next) {
        next = message->next;
        drop_message(socket, message);
    }
}

static void end(Listener *listener, WebSocket *socket)
{
    DL_DELETE(listener->websockets, socket);
    disconnect(socket);
    drop_incoming(socket);
    socket->handlers->closed(socket->session);
    websocket_unref(socket);
}

void websockets_end(Listener *listener)
{
    while (listener->websockets)
        end(listener, listener->websockets); // NOLINT(clang-analyzer-unix.Malloc): it is unlinked
}

static bool has_work(WebSocket *socket)
{
    LOCKED(&socket->mutex);
    return socket->backlog || socket->close_code;
}

void websockets_resume(Listener *listener)
{
    for (WebSocket *socket = listener->websockets; socket; socket = socket->next)
        if (has_work(socket))
            lws_callback_on_writable(socket->connection);
}

static int hang_up(WebSocket *socket, int code)
{
    lws_close_reason(socket->connection, code, NULL, 0);
    return -1;
}

/* A long message goes in fragments. Each one's header overwrites text that has been sent. */
static int write_fragment(WebSocket *socket, bool *ret_drained)
{
    LOCKED(&socket->mutex);
    Message *message = socket->backlog;
    if (!message)
        return socket->close_code ? hang_up(socket, socket->close_code) : 0;

    size_t size = MIN(message->size - message->sent, WRITE_SLICE);
    bool last = message->sent + size == message->size;
    if (lws_write(socket->connection, message->bytes + LWS_PRE + message->sent, size,
                  lws_write_ws_flags(LWS_WRITE_TEXT, message->sent == 0, last)) < 0)
        return -1;
    message->sent += size;
    if (last)
        drop_message(socket, message);

    *ret_drained = !socket->backlog && !socket->close_code;
    if (!*ret_drained)
        lws_callback_on_writable(socket->connection);
    return 0;
}

static int on_writable(WebSocket *socket)
{
    bool drained = false;
    int result = write_fragment(socket, &drained);
    if (drained && socket->handlers->drained)
        socket->handlers->drained(socket->session);
    return result;
}

static int on_fragment(WebSocket *socket, const char *bytes, size_t size)
{
    if (lws_frame_is_binary(socket->connection))
        return hang_up(socket, LWS_CLOSE_STATUS_UNACCEPTABLE_OPCODE);
    if (size > 0)
        buf_add(&socket->incoming, bytes, size);
    if (socket->incoming.overflowed)
        return hang_up(socket, LWS_CLOSE_STATUS_MESSAGE_TOO_LARGE);
    socket->listener->bodies_size += size;
    if (!lws_is_final_fragment(socket->connection))
        return socket->listener->bodies_size > SERVER_BODIES_MAX
                   ? hang_up(socket, CLOSE_TRY_AGAIN_LATER)
                   : 0;

    connection_used(socket->connection, false);
    if (socket->handlers->message)
        socket->handlers->message(socket->session, buf_text(&socket->incoming),
                                  socket->incoming.size);
    drop_incoming(socket);
    return 0;
}

int websocket_on_event(struct lws *connection, enum lws_callback_reasons reason, void *in,
                       size_t size)
{
    WebSocket **slot = lws_wsi_user(connection), *socket = slot ? *slot : NULL;
    if (!socket)
        return 0;
    switch (reason) {
    case LWS_CALLBACK_RECEIVE:
        return on_fragment(socket, in, size);
    case LWS_CALLBACK_SERVER_WRITEABLE:
        return on_writable(socket);
    case LWS_CALLBACK_CLOSED:
    case LWS_CALLBACK_WSI_DESTROY:
        end(listener_of(connection), socket);
        return 0;
    default:
        return 0;
    }
}
