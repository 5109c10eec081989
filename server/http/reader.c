#include "server/http/reader.h"

#include <ctype.h>
#include <limits.h>
#include <strings.h>

#include "base/text.h"
#include "server/http/limits.h"

Reader reader_make(void)
{
    Reader reader = {request_make(), .target = buf_make(BUF_UNLIMITED)};
    http_parser_init(&reader.parser, HTTP_REQUEST);
    return reader;
}

void reader_done(Reader *reader)
{
    request_done(&reader->request);
    buf_done(&reader->target);
}

static int on_target(http_parser *parser, const char *text, size_t size)
{
    Reader *reader = parser->data;
    buf_add(&reader->target, text, size);
    return 0;
}

static void end_name_or_value(Fields *headers)
{
    while (headers->size > 0 && isblank((unsigned char)headers->data[headers->size - 1]))
        headers->size--;
    buf_add_char(headers, '\0');
}

/* A name or a value may come in pieces. Trailers come this way too, and are dropped.
 * http-parser would let a name hold a space, and a value begin with NUL. */
static int add_header_piece(Reader *reader, bool is_value, const char *text, size_t size)
{
    if (reader->has_head)
        return 0;
    if (reader->in_value != is_value)
        end_name_or_value(&reader->request.headers);
    reader->in_value = is_value;
    buf_add(&reader->request.headers, text, size);
    return memchr(text, is_value ? '\0' : ' ', size) ? -1 : 0;
}

static int on_name(http_parser *parser, const char *text, size_t size)
{
    return add_header_piece(parser->data, false, text, size);
}

static int on_value(http_parser *parser, const char *text, size_t size)
{
    return add_header_piece(parser->data, true, text, size);
}

static int on_head(http_parser *parser)
{
    Reader *reader = parser->data;
    if (reader->in_value)
        end_name_or_value(&reader->request.headers);
    reader->has_head = true;
    http_parser_pause(parser, true);
    return 0;
}

static int on_body(http_parser *parser, const char *bytes, size_t size)
{
    Reader *reader = parser->data;
    buf_add(&reader->request.body, bytes, size);
    return 0;
}

static int on_end(http_parser *parser)
{
    Reader *reader = parser->data;
    reader->is_complete = true;
    http_parser_pause(parser, true);
    return 0;
}

/* In place. Returns `text`. */
static char *decode(char *text)
{
    char *out = text;
    for (const char *in = text; *in; in++)
        if (*in == '%' && isxdigit((unsigned char)in[1]) && isxdigit((unsigned char)in[2])) {
            *out++ = (char)strtol((char[]){in[1], in[2], '\0'}, NULL, 16);
            in += 2;
        } else {
            *out++ = (char)(*in == '+' ? ' ' : *in);
        }
    *out = '\0';
    return text;
}

static void read_query(char *text, Fields *query)
{
    for (char *rest = NULL, *pair; (pair = strtok_r(TAKE(text), "&", &rest));) {
        const char *name = decode(strsep(&pair, "=")), *value = pair ? decode(pair) : "";
        fields_add(query, name, strlen(name), value, strlen(value));
    }
}

/* A broker's URL that ends in a slash makes some platforms ask for "//v2/catalog". */
static void merge_slashes(char *path)
{
    char *out = path;
    for (const char *in = path; *in; in++)
        if (in[0] != '/' || in[1] != '/')
            *out++ = *in;
    *out = '\0';
}

static char *copy_part(const char *target, const struct http_parser_url *url, int part)
{
    return xstrndup(target + url->field_data[part].off, url->field_data[part].len);
}

static int read_target(const char *target, Request *request, Error *error)
{
    struct http_parser_url url = {0};
    if (*target != '/' || strchr(target, '#') ||
        http_parser_parse_url(target, strlen(target), false, &url) != 0 || strstr(target, "%00") ||
        strcasestr(target, "%0A") || strcasestr(target, "%0D"))
        return fail(error, ERROR_INVALID, "the path or the query is malformed");

    AUTO(char) *query = copy_part(target, &url, UF_QUERY);
    request->path = decode(copy_part(target, &url, UF_PATH));
    merge_slashes(request->path);
    read_query(query, &request->query);

    AUTO(char) *segments = format("%s/", request->path);
    if (strstr(segments, "/./") || strstr(segments, "/../"))
        return fail(error, ERROR_INVALID, "a path cannot have the segment \".\" or \"..\"");
    return 0;
}

static bool header_is(const Request *request, const char *name, const char *value)
{
    return strcasecmp(request_header(request, name), value) == 0;
}

static int read_head(Reader *reader, Error *error)
{
    const http_parser *parser = &reader->parser;
    Request *request = &reader->request;
    request->method = http_method_str(parser->method);
    reader->length = parser->content_length == ULLONG_MAX ? 0 : parser->content_length;
    reader->chunked = parser->flags & F_CHUNKED;
    reader->expects_continue =
        (reader->chunked || reader->length > 0) && header_is(request, "Expect", "100-continue");
    reader->wants_websocket = parser->upgrade && header_is(request, "Upgrade", "websocket");
    /* Proxies differ on where malformed chunks end, which could smuggle in a further request. After
     * CONNECT, http-parser would take a body for one. */
    reader->is_last = reader->chunked || parser->method == HTTP_CONNECT ||
                      parser->http_minor == 0 || !http_should_keep_alive(parser);

    static const char *const single[] = {"Authorization", "Host", "Origin", "Transfer-Encoding"};
    for (size_t i = 0; i < COUNT(single); i++)
        if (request_header_count(request, single[i]) > 1)
            return fail(error, ERROR_INVALID, "the header %s is repeated", single[i]);
    if (!header_is(request, "Transfer-Encoding", reader->chunked ? "chunked" : ""))
        return fail(error, ERROR_INVALID, "Transfer-Encoding can only be chunked");
    return read_target(buf_text(&reader->target), request, error);
}

/* http-parser lets any byte stand for the LF after a CR, and joins folded lines. A proxy may not.
 */
static bool has_plain_line_ends(Reader *reader, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; reader->last_byte = bytes[i++])
        if (reader->last_byte == '\r'
                ? bytes[i] != '\n'
                : reader->last_byte == '\n' && isblank((unsigned char)bytes[i]))
            return false;
    return true;
}

int reader_feed(Reader *reader, const char *bytes, size_t size, Error *error)
{
    static const http_parser_settings callbacks = {
        .on_url = on_target,
        .on_header_field = on_name,
        .on_header_value = on_value,
        .on_headers_complete = on_head,
        .on_body = on_body,
        .on_message_complete = on_end,
    };
    bool in_head = !reader->has_head;
    reader->parser.data = reader;
    http_parser_pause(&reader->parser, false);
    int used = (int)http_parser_execute(&reader->parser, &callbacks, bytes, size);

    enum http_errno result = HTTP_PARSER_ERRNO(&reader->parser);
    if (result == HPE_CB_header_field || result == HPE_CB_header_value)
        result = HPE_INVALID_HEADER_TOKEN;
    if (result != HPE_OK && result != HPE_PAUSED)
        return fail(error, ERROR_INVALID, "the request is malformed: %s",
                    http_errno_description(result));
    /* The parser pauses before the head's last LF. */
    if (!has_plain_line_ends(reader, bytes, in_head ? used : size > 0 && reader->last_byte == '\r'))
        return fail(error, ERROR_INVALID,
                    "a line of the head is folded, or has a CR without an LF");
    reader->head_size += in_head ? used : 0;
    if (reader->head_size >= SERVER_HEAD_MAX)
        return fail(error, ERROR_INVALID, "the head is larger than %zu bytes", SERVER_HEAD_MAX);
    return in_head && reader->has_head && read_head(reader, error) < 0 ? -1 : used;
}
