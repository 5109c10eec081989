#include "server/http/message.h"

#include <ctype.h>
#include <http_parser.h>
#include <strings.h>

#include "base/text.h"

#define PLAIN_TEXT "text/plain; charset=utf-8"
#define RESPONSE_HEADERS_MAX (16 * KIB)

void fields_add(Fields *fields, const char *name, size_t name_size, const char *value, size_t size)
{
    buf_add(fields, name, name_size);
    buf_add_char(fields, '\0');
    buf_add(fields, value, size);
    buf_add_char(fields, '\0');
}

static const char *fields_get(const Fields *fields, const char *name,
                              int (*compare)(const char *, const char *))
{
    for (const char *at = buf_text(fields), *end = at + fields->size; at < end;) {
        const char *value = at + strlen(at) + 1;
        if (compare(at, name) == 0)
            return value;
        at = value + strlen(value) + 1;
    }
    return "";
}

const char *request_header(const Request *request, const char *name)
{
    return fields_get(&request->headers, name, strcasecmp);
}

size_t request_header_count(const Request *request, const char *name)
{
    size_t count = 0;
    for (const char *at = buf_text(&request->headers), *end = at + request->headers.size;
         at < end;) {
        count += strcasecmp(at, name) == 0;
        at += strlen(at) + 1;
        at += strlen(at) + 1;
    }
    return count;
}

const char *request_parameter(const Request *request, const char *name)
{
    return fields_get(&request->parameters, name, strcmp);
}

const char *request_query(const Request *request, const char *name)
{
    return fields_get(&request->query, name, strcmp);
}

Request request_make(void)
{
    Fields none = buf_make(BUF_UNLIMITED);
    return (Request){"", .headers = none, .parameters = none, .query = none};
}

void request_done(Request *request)
{
    free(request->path);
    buf_done(&request->body);
    buf_done(&request->headers);
    buf_done(&request->parameters);
    buf_done(&request->query);
}

static bool match(const char *pattern, const char *path, Fields *parameters)
{
    size_t literal = strcspn(pattern, "{");
    if (strncmp(pattern, path, literal) != 0)
        return false;
    path += literal;
    if (!pattern[literal])
        return !*path;

    const char *name = pattern + literal + 1, *rest = strchr(name, '}') + 1;
    size_t name_size = strcspn(name, ".}");
    bool spans_segments = name[name_size] == '.';

    for (const char *end = strchrnul(path, '/');; end = strchrnul(end + 1, '/')) {
        if (end > path && match(rest, end, parameters)) {
            fields_add(parameters, name, name_size, path, end - path);
            return true;
        }
        if (!spans_segments || !*end)
            return false;
    }
}

bool request_match(Request *request, const char *pattern)
{
    buf_done(&request->parameters);
    return match(pattern, request->path, &request->parameters);
}

Response response_make(void)
{
    return (Response){200, PLAIN_TEXT, buf_make(RESPONSE_MAX), buf_make(RESPONSE_HEADERS_MAX)};
}

void response_done(Response *response)
{
    buf_done(&response->body);
    buf_done(&response->headers);
}

void response_header(Response *response, const char *name, const char *value)
{
    if (is_empty(value))
        return;
    for (const char *at = value; *at; at++)
        if (iscntrl((unsigned char)*at))
            return;
    buf_printf(&response->headers, "%s: %s\r\n", name, value);
}

static void replace_body(Response *response, int status, const char *type, const char *text)
{
    response->status = status;
    response->content_type = type;
    buf_truncate(&response->body, 0);
    buf_add_text(&response->body, text);
    buf_add_char(&response->body, '\n');
}

void response_text(Response *response, int status, const char *pattern, ...)
{
    AUTO(char) *text = FORMAT_ARGUMENTS(pattern);
    replace_body(response, status, PLAIN_TEXT, text);
}

void response_json(Response *response, int status, const json_t *json)
{
    AUTO(char) *text = json_print(json);
    replace_body(response, status, "application/json", text);
}

void response_print(const Response *response, bool with_body, bool closing, Buf *out)
{
    bool has_content = response->status != 204 && response->status != 304;
    buf_printf(out, "HTTP/1.1 %d %s\r\n", response->status, http_status_str(response->status));
    if (has_content)
        buf_printf(out, "Content-Type: %s\r\nContent-Length: %zu\r\n", response->content_type,
                   response->body.size);
    buf_add_text(out, buf_text(&response->headers));
    buf_add_text(out, closing ? "Connection: close\r\n\r\n" : "\r\n");
    if (has_content && with_body)
        buf_add(out, buf_text(&response->body), response->body.size);
}
