/* What clients send to the broker API and the console. */

#include <fcntl.h>

#include "server/broker/call.h"
#include "server/broker/poll.h"
#include "server/console/guard.h"
#include "server/console/query.h"
#include "server/http/chunked.h"
#include "server/http/listener.h"
#include "test/fuzz/fuzz.h"

#define INSTANCE "/v2/service_instances/{instance...}"

static void judge_request(Request *request)
{
    if (request_match(request, INSTANCE "/service_bindings/{binding...}/last_operation") ||
        request_match(request, INSTANCE))
        require(*call_id(request));
    if (request_match(request, "/hooks/{namespace}/{name}"))
        require(!strchr(request_parameter(request, "name"), '/'));

    Login login = {.expected = digest_of(DIGEST_SHA256, "user:sesame"), .read_at = NEVER};
    (void)login_accepts(&login, request_header(request, "Authorization"));
    require(call_minor_version(request) >= -1);
    (void)ticket_parse(request_query(request, "operation"));
    AUTO(char) *requester = call_requester(&(Call){.request = request});
    AUTO(json_t) *storable = json_string(requester);
    require(storable);

    const char *host = request_header(request, "Host");
    ConsoleAccess options = {.hosts = (const char *[]){"console.example"}, .host_count = 1};
    (void)console_accepts_host(&options, host);
    (void)console_is_own_origin(request_header(request, "Origin"), host);
    (void)console_accepts_token(&options, request_header(request, "Cookie"));

    /* Whatever is echoed must not start a line of its own. */
    Response response = response_make();
    response_header(&response, "Echo", request_header(request, REQUEST_IDENTITY_HEADER));
    const char *headers = buf_text(&response.headers);
    require(!*headers || streq(strpbrk(headers, "\r\n"), "\r\n"));
    response_done(&response);
}

static int on_event(struct lws *connection, enum lws_callback_reasons reason, UNUSED void *user,
                    UNUSED void *in, UNUSED size_t size)
{
    static const char *const headers[] = {VERSION_HEADER, REQUEST_IDENTITY_HEADER,
                                          ORIGINATING_IDENTITY_HEADER, NULL};
    if (reason != LWS_CALLBACK_HTTP && reason != LWS_CALLBACK_HTTP_CONFIRM_UPGRADE)
        return reason == LWS_CALLBACK_RAW_ADOPT ? -1 : 0;

    AUTO(Request) request = {0};
    Framing framing;
    head_read_target(connection, &request);
    head_read_headers(connection, &(Site){.headers = headers}, &request);
    if (ACCEPTS(head_read_framing(connection, request.method, &framing, &error)))
        require(framing.length >= 0 && !(framing.chunked && framing.length > 0));
    judge_request(&request);
    return -1;
}

/* libwebsockets takes the head as bytes that were read earlier, from a descriptor that is at its
 * end. */
static void fuzz_head(const Part *parts)
{
    static const struct lws_protocols protocols[] = {{"http", on_event}, {0}};
    struct lws_context_creation_info info = {
        .port = CONTEXT_PORT_NO_LISTEN_SERVER,
        .protocols = protocols,
        .fd_limit_per_thread = 8,
        .max_http_header_data = SERVER_HEAD_MAX,
        .gid = -1,
        .uid = -1,
    };
    lws_set_log_level(0, NULL);
    struct lws_context *context = lws_create_context(&info);
    require(context);
    lws_adopt_socket_readbuf(context, open("/dev/null", O_RDWR | O_CLOEXEC), parts[0].bytes.data,
                             parts[0].bytes.size);
    lws_service(context, -1);
    lws_context_destroy(context);
}

static ChunkedState decode(Span bytes, bool in_pieces, Buf *body)
{
    Chunked chunked = {0};
    for (Span piece; in_pieces && next_piece(&bytes, &piece);)
        chunked_feed(&chunked, piece.data, piece.size, body);
    chunked_feed(&chunked, bytes.data, bytes.size, body);
    return chunked.state;
}

static void fuzz_chunked(const Part *parts)
{
    AUTO(Buf) whole = buf_make(BUF_UNLIMITED);
    AUTO(Buf) pieces = buf_make(BUF_UNLIMITED);
    require(decode(parts[0].bytes, false, &whole) == decode(parts[0].bytes, true, &pieces));
    require(same_bytes(&whole, &pieces));

    AUTO(Buf) encoded = buf_make(BUF_UNLIMITED);
    AUTO(Buf) decoded = buf_make(BUF_UNLIMITED);
    for (Span rest = {buf_text(&whole), whole.size}, piece; next_piece(&rest, &piece);) {
        buf_printf(&encoded, "%zx\r\n", piece.size);
        buf_add(&encoded, piece.data, piece.size);
        buf_add_text(&encoded, "\r\n");
    }
    buf_add_text(&encoded, "0\r\n\r\n");
    require(decode((Span){encoded.data, encoded.size}, true, &decoded) == CHUNKED_DONE);
    require(same_bytes(&decoded, &whole));
}

/* A message on the console's WebSocket. */
static void fuzz_query(const Part *parts)
{
    AUTO(Query) query = {0};
    if (!ACCEPTS(query_parse(parts[0].json, &query, &error)))
        return;
    AUTO(char) *path = ref_path(query.call.ref);
    require(!strpbrk(path, "?#% \r\n") && !strstr(path, "/.") && !strpbrk(query.suffix, "/# \r\n"));
    require(!streq(query.call.ref.resource->kind, "Secret") || !query_streams(&query));
}

/* A ticket, and the resource that it is for. */
static void fuzz_poll(const Part *parts)
{
    Ticket ticket = ticket_parse(parts[0].text);
    Span object = parts[1].bytes;
    require(!ticket_is_reflected(ticket, object) || !ticket_is_outlived(ticket, object));

    AUTO(Buf) answer = buf_make(BUF_UNLIMITED);
    poll_print(poll_of(object, ticket), &answer);
    AUTO(json_t) *json = json_loadb(answer.data, answer.size, JSON_ALLOW_NUL, NULL);
    require(!parts[1].json || json);
}

const Parser PARSERS[] = {
    {"head", fuzz_head}, {"chunked", fuzz_chunked}, {"query", fuzz_query}, {"poll", fuzz_poll}, {0},
};
