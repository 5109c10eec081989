/* What clients send to the broker API and the console. */

#include "server/broker/call.h"
#include "server/broker/poll.h"
#include "server/console/guard.h"
#include "server/console/query.h"
#include "server/http/reader.h"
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

/* Returns whether the bytes begin with a whole request. */
static bool read_request(Reader *reader, Span bytes, bool in_pieces)
{
    reader->request.body = buf_make(BUF_UNLIMITED);
    while (bytes.size > 0 && !reader->is_complete) {
        Span rest = bytes, piece = bytes;
        if (in_pieces)
            next_piece(&rest, &piece);
        int used = 0;
        if (!ACCEPTS(used = reader_feed(reader, piece.data, piece.size, &error)))
            return false;
        bytes = (Span){bytes.data + used, bytes.size - used};
    }
    return reader->is_complete;
}

static void fuzz_request(const Part *parts)
{
    Reader whole = reader_make(), pieces = reader_make();
    bool complete = read_request(&whole, parts[0].bytes, false);
    require(read_request(&pieces, parts[0].bytes, true) == complete);
    if (complete) {
        Request *a = &whole.request, *b = &pieces.request;
        require(streq(a->path, b->path) && same_bytes(&a->query, &b->query));
        require(same_bytes(&a->headers, &b->headers) && same_bytes(&a->body, &b->body));
        require(whole.chunked ? whole.is_last : a->body.size == whole.length);
        require(!strpbrk(a->path, "\r\n") && !strstr(a->path, "//") && !strstr(a->path, "/../"));
        judge_request(a);
    }
    reader_done(&whole);
    reader_done(&pieces);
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
    {"request", fuzz_request},
    {"query", fuzz_query},
    {"poll", fuzz_poll},
    {0},
};
