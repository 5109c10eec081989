/* The server on a port of loopback, spoken to byte by byte. */

#include "test/unit/unit.h"

#include <netinet/in.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/file.h"
#include "base/stop.h"
#include "server/http/reader.h"
#include "server/http/server.h"

#define BODY_MAX (100 * KIB)
#define LARGE (3 * MIB)

#define EVENTUALLY(condition)                                                                      \
    for (Usec until = clock_now() + MINUTES; !(condition); stop_sleep(NULL, 5 * MILLISECONDS))     \
    assert_true(clock_now() < until)

typedef struct {
    Server *server;
    int port;
    Stop *gate;
    atomic_int blocked, opened, closed, drained, released;
    WebSocket *_Atomic socket;
} Rig;

static void echo(UNUSED void *data, const Request *request, Response *response)
{
    response_header(response, "X-Echo", request_header(request, "x-custom"));
    response_text(response, 200, "%s id=%s q=%s origin=%s body=%s;", request->method,
                  request_parameter(request, "id"), request_query(request, "q"),
                  request_header(request, "Origin"), buf_text(&request->body));
}

static void large(UNUSED void *data, UNUSED const Request *request, Response *response)
{
    response_text(response, 200, "%*s", (int)LARGE, "end");
}

static void defer_some(UNUSED void *data, const Request *request, Response *response)
{
    response->deferred = *request_query(request, "defer");
}

static void block(void *data, UNUSED const Request *request, Response *response)
{
    Rig *rig = data;
    rig->blocked++;
    stop_sleep(rig->gate, NEVER);
    response_text(response, 202, "unblocked");
}

static void check_origin(UNUSED void *data, const Request *request, Response *response)
{
    if (!streq(request_header(request, "Origin"), "here"))
        response_text(response, 403, "wrong origin");
}

static void *on_opened(void *data, UNUSED const Request *request, WebSocket *socket)
{
    Rig *rig = data;
    websocket_unref(atomic_exchange(&rig->socket, websocket_ref(socket)));
    rig->opened++;
    return rig;
}

static void on_message(void *session, const char *text, UNUSED size_t size)
{
    Rig *rig = session;
    websocket_send(rig->socket, text);
}

static void on_drained(void *session)
{
    ((Rig *)session)->drained++;
}

static void on_closed(void *session)
{
    ((Rig *)session)->closed++;
}

static bool admit(UNUSED void *data, const Request *request, Response *response)
{
    if (*request_query(request, "stranger"))
        response_text(response, 401, "who?");
    return response->status == 200;
}

static void release(void *data)
{
    ((Rig *)data)->released++;
}

static Rig *rig_new(Usec idle_timeout)
{
    static const WebSocketHandlers sockets = {on_opened, on_message, on_drained, on_closed};
    static const Route routes[] = {
        {"GET", "/echo/{id}", echo},
        {"PUT", "/echo/{id}", .work = echo},
        {"POST", "/echo/{id}", echo},
        {"GET", "/deep/{id...}/end", echo},
        {"GET", "/large", large},
        {"GET", "/block", defer_some, block},
        {"GET", "/socket", check_origin, .websocket = &sockets},
        {0},
    };
    Rig *rig = NEW(Rig, server_new(), .gate = stop_new());
    Site site = {routes, rig, BODY_MAX, admit, NULL, release, NULL, NULL, idle_timeout};
    Error error;
    rig->port = server_serve(rig->server, "127.0.0.1:0", &site, &error);
    assert_true(rig->port > 0);
    server_start(rig->server);
    return rig;
}

static void rig_free(Rig *rig)
{
    stop_request(rig->gate);
    server_free(rig->server);
    assert_int_equal(rig->released, 1);
    assert_int_equal(rig->closed, rig->opened);
    websocket_unref(rig->socket);
    stop_free(rig->gate);
    free(rig);
}
DEFINE_AUTO(Rig, rig_free)

static Fd dial(const Rig *rig)
{
    Fd fd = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in to = {AF_INET, htons(rig->port), {htonl(INADDR_LOOPBACK)}};
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){60}, sizeof(struct timeval));
    assert_int_equal(connect(fd, (struct sockaddr *)&to, sizeof to), 0);
    return fd;
}

static void say(Fd fd, const char *text)
{
    assert_int_equal(send(fd, text, strlen(text), MSG_NOSIGNAL), strlen(text));
}

/* One response, or "" if the server hangs up. */
static char *hear(Fd fd)
{
    Buf text = buf_make(BUF_UNLIMITED);
    for (char c; !ends_with(buf_text(&text), "\r\n\r\n") && recv(fd, &c, 1, 0) == 1;)
        buf_add_char(&text, c);
    const char *length = strstr(buf_text(&text), "Content-Length: ");
    size_t size = length ? strtoul(length + 16, NULL, 10) : 0;
    AUTO(char) *body = xmalloc(size + 1);
    if (size > 0)
        assert_int_equal(recv(fd, body, size, MSG_WAITALL), size);
    buf_add(&text, body, size);
    return buf_steal(&text);
}

static void expect(Fd fd, const char *request, const char *part)
{
    say(fd, request);
    AUTO(char) *response = hear(fd);
    assert_contains(response, part);
}

static void expect_hang_up(Fd fd)
{
    char c;
    assert_int_equal(recv(fd, &c, 1, 0), 0);
}

TEST(one_connection_serves_many_requests)
{
    AUTO(Rig) *rig = rig_new(0);
    AUTO(Fd) fd = dial(rig);
    expect(fd, "GET /echo/a%20b?x&q=1%262 HTTP/1.1\r\nOrigin: o\r\n\r\n", "id=a b q=1&2 origin=o ");
    expect(fd, "GET /echo/a HTTP/1.1\r\nX-CUSTOM:  Hi \r\n\r\n", "\r\nX-Echo: Hi\r\n");
    expect(fd, "PUT /echo/b HTTP/1.1\r\nContent-Length: 2\r\n\r\nhi", "PUT id=b");
    expect(fd, "POST /echo/c HTTP/1.1\r\nContent-Length: 2\r\n\r\nho", "body=ho;");
    expect(fd, "POST /echo/d HTTP/1.1\r\nContent-Length: 0\r\n\r\n", "body=;");
    expect(fd, "PUT /echo/e HTTP/1.1\r\nContent-Length: 0\r\n\r\n", "PUT id=e");
    expect(fd, "PUT /echo/e HTTP/1.1\r\n\r\n", "body=;");
    expect(fd, "GET //echo//a+b%2B HTTP/1.1\r\nUpgrade: unknown\r\n\r\n", "id=a b+ ");
    expect(fd, "GET /deep/a%2Fb/c/end HTTP/1.1\r\n\r\n", "id=a/b/c ");
    expect(fd, "GET /large HTTP/1.1\r\n\r\n", " end\n");
    expect(fd, "GET /echo/a/b HTTP/1.1\r\n\r\n", "404 Not Found");
    expect(fd, "DELETE /echo/a HTTP/1.1\r\n\r\n", "\r\nAllow: GET, PUT, POST\r\n");
    expect(fd, "GET /echo/f HTTP/1.1\r\nUpgrade: h2c\r\nHTTP2-Settings: AA\r\n\r\n", "id=f");
    expect(fd, "GET /echo/g HTTP/1.1\r\nConnection: close\r\n\r\n", "id=g");
    expect_hang_up(fd);
}

TEST(head_has_no_body)
{
    AUTO(Rig) *rig = rig_new(0);
    AUTO(Fd) fd = dial(rig);
    AUTO(Buf) text = buf_make(MIB);
    Error error;
    say(fd, "HEAD /large HTTP/1.0\r\n\r\n");
    assert_int_equal(fd_read(fd, "the socket", &text, &error), 0);
    assert_true(starts_with(text.data, "HTTP/1.1 200") && ends_with(text.data, "\r\n\r\n"));
}

TEST(a_body_can_be_chunked_and_announced)
{
    AUTO(Rig) *rig = rig_new(0);
    AUTO(Fd) fd = dial(rig);
    expect(fd, "PUT /echo/a HTTP/1.1\r\nContent-Length: 2\r\nExpect: 100-continue\r\n\r\n",
           " 100 ");
    expect(fd, "hi", "body=hi;");
    expect(fd, "PUT /echo/a HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n0\r\n\r\n",
           "body=ab;");
}

TEST(a_request_may_be_split_anywhere)
{
    const char *text = "PUT /a%20b?q=1 HTTP/1.1\r\nEmpty:\r\nX: a b \r\n"
                       "Transfer-Encoding: chunked\r\n\r\n"
                       "3;x=y\r\nabc\r\nA\r\n0123\r\n6789\r\n0\r\nTrailer: t\r\n\r\nmore";
    for (size_t cut = 0; cut <= strlen(text); cut++) {
        Reader reader = reader_make();
        reader.request.body = buf_make(KIB);
        size_t at = 0;
        while (!reader.is_complete) {
            Error error;
            int used =
                reader_feed(&reader, text + at, (at < cut ? cut : strlen(text)) - at, &error);
            assert_true(used >= 0);
            at += used;
        }
        assert_string_equal(text + at, "more");
        assert_string_equal(reader.request.path, "/a b");
        assert_string_equal(request_header(&reader.request, "x"), "a b");
        assert_string_equal(request_header(&reader.request, "Trailer"), "");
        assert_string_equal(reader.request.body.data, "abc0123\r\n6789");
        reader_done(&reader);
    }
}

TEST(a_refused_body_is_drained)
{
    AUTO(Rig) *rig = rig_new(0);
    AUTO(Fd) fd = dial(rig);
    const char *pattern = "PUT /echo/a%s HTTP/1.1\r\nContent-Length: %zu\r\n\r\n%*s";
    AUTO(char) *fits = format(pattern, "", BODY_MAX, (int)BODY_MAX, "x");
    AUTO(char) *too_large = format(pattern, "", LARGE, (int)LARGE, "x");
    AUTO(char) *stranger = format(pattern, "?stranger=1", LARGE, (int)LARGE, "x");
    expect(fd, too_large, "larger than 102400 bytes");
    expect(fd, stranger, "401 Unauthorized");
    expect(fd, fits, " x;");
}

TEST(bad_framing_ends_the_connection)
{
    AUTO(Rig) *rig = rig_new(0);
    AUTO(char) *long_chunk = format("Transfer-Encoding: chunked\r\n\r\n%zx\r\n%*s\r\n0\r\n\r\n",
                                    BODY_MAX + 1, (int)BODY_MAX + 1, "");
    AUTO(char) *long_head = format("X: %*s\r\n\r\n", (int)SERVER_HEAD_MAX, "x");
    const char *const cases[][2] = {
        {"Content-Length: 999999\r\nExpect: 100-continue\r\n\r\n", " 413 "},
        {"Content-Length: 99999999999\r\n\r\n", " 413 "},
        {long_chunk, " 413 "},
        {"Content-Length: -1\r\n\r\n", " 400 "},
        {"Content-Length: 1\r\nContent-Length: 2\r\n\r\n", " 400 "},
        {"Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n", " 400 "},
        {"Transfer-Encoding: gzip\r\n\r\n", " 400 "},
        {"Transfer-Encoding: chunked\r\n\r\nzz\r\n", " 400 "},
        {"Transfer-Encoding: chunked\r\n\r\n1\r\nab\r\n", " 400 "},
        {"Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n", " 400 "},
        {"Content-Length : 1\r\n\r\na", " 400 "},
        {"X:\rZContent-Length: 1\r\n\r\na", "CR without an LF"},
        {"X: a\r\n\rZ", "CR without an LF"},
        {"X: a\r\n b\r\n\r\n", "folded"},
        {"Origin:\r\nOrigin: b\r\n\r\n", "Origin is repeated"},
        {long_head, "the head is larger"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO(Fd) fd = dial(rig);
        AUTO(char) *request = format("PUT /echo/a HTTP/1.1\r\n%s", cases[i][0]);
        expect(fd, request, cases[i][1]);
        expect_hang_up(fd);
    }
    AUTO(Fd) fd = dial(rig);
    expect(fd, "CONNECT /echo/a HTTP/1.1\r\nContent-Length: 24\r\n\r\nGET /echo/b HTTP/1.1\r\n\r\n",
           " 40");
    expect_hang_up(fd);
}

TEST(a_path_is_never_cut_short)
{
    AUTO(Rig) *rig = rig_new(0);
    const char *const targets[] = {"a%0Ab",    "a%0Db",  "a%0D%0Ab", "a%00b",
                                   "a?q=%0Ab", "%2E%2E", ".",        "a#b"};
    for (size_t i = 0; i < COUNT(targets); i++) {
        AUTO(Fd) fd = dial(rig);
        AUTO(char) *request = format("GET /echo/%s HTTP/1.1\r\nHost: h\r\n\r\n", targets[i]);
        say(fd, request);
        AUTO(char) *response = hear(fd);
        assert_null(strstr(response, "200 OK"));
    }
}

TEST(a_header_cannot_hold_nul)
{
    const char text[] = "GET / HTTP/1.1\r\nX: \0Origin\r\nhere: y\r\n\r\n";
    Reader reader = reader_make();
    Error error;
    assert_int_equal(reader_feed(&reader, text, sizeof text - 1, &error), -1);
    assert_contains(error.message, "invalid character in header");
    reader_done(&reader);
}

TEST(pipelining_never_garbles_a_request)
{
    AUTO(Rig) *rig = rig_new(0);
    AUTO(Fd) fd = dial(rig);
    expect(fd,
           "PUT /echo/a HTTP/1.1\r\nContent-Length: 2\r\n\r\nhiGET /echo/b HTTP/1.1\r\n\r\n"
           "POST /echo/c HTTP/1.1\r\nContent-Length: 2\r\n\r\nhoGET /echo/d HTTP/1.1\r\n\r\n",
           "id=a q= origin= body=hi;");
    expect(fd, "", "id=b");
    expect(fd, "", "id=c q= origin= body=ho;");
    expect(fd, "", "id=d");
}

TEST(idle_and_slow_clients_are_dropped)
{
    AUTO(Rig) *rig = rig_new(SECONDS);
    AUTO(Fd) silent = dial(rig), in_head = dial(rig), in_body = dial(rig), idle = dial(rig);
    say(in_head, "GET /echo/a HTTP/1.1\r\nHost");
    say(in_body, "PUT /echo/a HTTP/1.1\r\nContent-Length: 9\r\n\r\nab");
    say(idle, "GET /echo/a HTTP/1.1\r\n\r\n");
    free(hear(idle));
    expect_hang_up(silent);
    expect_hang_up(in_head);
    expect_hang_up(in_body);
    expect_hang_up(idle);
}

TEST(blocked_workers_hold_up_nothing_else)
{
    AUTO(Rig) *rig = rig_new(0);
    Fd crowd[SERVER_WORKERS + SERVER_BACKLOG_MAX];
    for (size_t i = 0; i < COUNT(crowd); i++) {
        say(crowd[i] = dial(rig), "GET /block?defer=1 HTTP/1.1\r\n\r\n");
        EVENTUALLY(rig->blocked >= (int)MIN(i + 1, SERVER_WORKERS));
    }
    AUTO(Fd) fd = dial(rig);
    expect(fd, "GET /block HTTP/1.1\r\n\r\n", "200 OK");
    expect(fd, "GET /block?defer=1 HTTP/1.1\r\n\r\n", "503 Service Unavailable");
    assert_int_equal(rig->blocked, SERVER_WORKERS);

    /* Half of them leave, with a reset. */
    for (size_t i = 0; i < COUNT(crowd); i += 2) {
        setsockopt(crowd[i], SOL_SOCKET, SO_LINGER, &(struct linger){true}, sizeof(struct linger));
        close(crowd[i]);
    }
    expect(fd, "GET /block HTTP/1.1\r\n\r\n", "200 OK");
    stop_request(rig->gate);
    for (size_t i = 1; i < COUNT(crowd); i += 2) {
        expect(crowd[i], "", "unblocked");
        close(crowd[i]);
    }
}

TEST(it_can_stop_with_requests_under_way)
{
    Rig *rig = rig_new(0);
    AUTO(Fd) working = dial(rig), receiving = dial(rig), sending = dial(rig);
    expect(receiving, "PUT /echo/a HTTP/1.1\r\nContent-Length: 9\r\nExpect: 100-continue\r\n\r\n",
           " 100 ");
    say(sending, "GET /large HTTP/1.1\r\n\r\nGET /large HTTP/1.1\r\n\r\n");
    say(working, "GET /block?defer=1 HTTP/1.1\r\n\r\n");
    EVENTUALLY(rig->blocked == 1);
    rig_free(rig);
    expect_hang_up(receiving);
}

TEST(a_taken_port_is_named)
{
    AUTO(Rig) *rig = rig_new(0);
    AUTO(Server) *second = server_new();
    AUTO(char) *address = format("127.0.0.1:%d", rig->port);
    Error error;
    assert_int_equal(server_serve(second, address, &(Site){(Route[]){{0}}}, &error), -1);
    assert_contains(error.message, address);
}

#define UPGRADE(origin)                                                                            \
    "GET /socket HTTP/1.1\r\nHost: h\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"             \
    "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: MDEyMzQ1Njc4OWFiY2RlZg==\r\n"                 \
    "Origin: " origin "\r\n\r\n"

/* `first` is the frame's first byte. A mask of zeros leaves the text as it is. */
static void say_frame(Fd fd, int first, const char *text)
{
    unsigned char head[6] = {first, 0x80 | strlen(text)};
    assert_int_equal(send(fd, head, sizeof head, 0), sizeof head);
    say(fd, text);
}

/* The payload of one whole message or closing frame. */
static char *hear_message(Fd fd)
{
    Buf text = buf_make(BUF_UNLIMITED);
    for (unsigned char head[2] = {0}; !(head[0] & 0x80);) {
        assert_int_equal(recv(fd, head, 2, MSG_WAITALL), 2);
        int length_bytes = head[1] == 127 ? 8 : 2 * (head[1] == 126);
        size_t size = length_bytes ? 0 : head[1];
        for (unsigned char byte; length_bytes-- > 0 && recv(fd, &byte, 1, 0) == 1;)
            size = size << 8 | byte;
        AUTO(char) *payload = xmalloc(size + 1);
        assert_int_equal(recv(fd, payload, size, MSG_WAITALL), size);
        buf_add(&text, payload, size);
    }
    return buf_steal(&text);
}

TEST(a_websocket_is_accepted_by_its_headers)
{
    AUTO(Rig) *rig = rig_new(0);
    AUTO(Fd) fd = dial(rig);
    expect(fd, "GET /socket HTTP/1.1\r\n\r\n", " 426 ");
    expect(fd, UPGRADE("elsewhere"), "wrong origin");
    assert_int_equal(rig->opened, 0);

    expect(fd, UPGRADE("here"), " 101 ");
    say_frame(fd, 0x01, "in two ");
    say_frame(fd, 0x80, "frames");
    assert_owned_equal(hear_message(fd), "in two frames");

    websocket_send(rig->socket, "last");
    websocket_close(rig->socket, 4001);
    assert_owned_equal(hear_message(fd), "last");
    assert_owned_equal(hear_message(fd), "\x0f\xa1");
    shutdown(fd, SHUT_RDWR);
    EVENTUALLY(rig->closed == 1);
    assert_int_equal(websocket_send(rig->socket, "late"), WEBSOCKET_CLOSED);
}

TEST(a_websocket_that_is_not_read_fills_up)
{
    AUTO(Rig) *rig = rig_new(0);
    AUTO(Fd) fd = dial(rig);
    expect(fd, UPGRADE("here"), " 101 ");
    EVENTUALLY(rig->opened == 1);

    AUTO(char) *text = format("%*s", 200000, "end");
    int sent = 0;
    while (websocket_send(rig->socket, text) == WEBSOCKET_SENT)
        assert_true(++sent < 1000);
    while (sent-- > 0)
        assert_owned_equal(hear_message(fd), text);
    EVENTUALLY(rig->drained > 0);
    assert_int_equal(websocket_send(rig->socket, text), WEBSOCKET_SENT);
}

RUN_TESTS(CASE(one_connection_serves_many_requests), CASE(head_has_no_body),
          CASE(a_body_can_be_chunked_and_announced), CASE(a_request_may_be_split_anywhere),
          CASE(a_refused_body_is_drained), CASE(bad_framing_ends_the_connection),
          CASE(a_path_is_never_cut_short), CASE(a_header_cannot_hold_nul),
          CASE(pipelining_never_garbles_a_request), CASE(idle_and_slow_clients_are_dropped),
          CASE(blocked_workers_hold_up_nothing_else), CASE(it_can_stop_with_requests_under_way),
          CASE(a_taken_port_is_named), CASE(a_websocket_is_accepted_by_its_headers),
          CASE(a_websocket_that_is_not_read_fills_up))
