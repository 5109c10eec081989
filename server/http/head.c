/* Gets a request's head out of libwebsockets. */

#include <ctype.h>
#include <strings.h>

#include "base/text.h"
#include "server/http/listener.h"

#define HEADER_NAME_MAX 64

static const struct {
    enum lws_token_indexes token;
    const char *name;
} METHODS[] = {
    {WSI_TOKEN_GET_URI, "GET"},         {WSI_TOKEN_HEAD_URI, "HEAD"},
    {WSI_TOKEN_POST_URI, "POST"},       {WSI_TOKEN_PUT_URI, "PUT"},
    {WSI_TOKEN_PATCH_URI, "PATCH"},     {WSI_TOKEN_DELETE_URI, "DELETE"},
    {WSI_TOKEN_OPTIONS_URI, "OPTIONS"},
};

static char *copy_token(struct lws *connection, enum lws_token_indexes token)
{
    int room = lws_hdr_total_length(connection, token) + 2;
    char *text = xcalloc(room, 1);
    if (lws_hdr_copy(connection, text, room, token) < 0)
        *text = '\0';
    return text;
}

static void read_query(struct lws *connection, Fields *query)
{
    int room = lws_hdr_total_length(connection, WSI_TOKEN_HTTP_URI_ARGS) + 2;
    AUTO(char) *pair = xmalloc(room);
    for (int i = 0; lws_hdr_copy_fragment(connection, pair, room, WSI_TOKEN_HTTP_URI_ARGS, i) >= 0;
         i++) {
        const char *equals = strchrnul(pair, '='), *value = *equals ? equals + 1 : "";
        fields_add(query, pair, equals - pair, value, strlen(value));
    }
}

void head_read_target(struct lws *connection, Request *request)
{
    size_t i = 0;
    while (i + 1 < COUNT(METHODS) && lws_hdr_total_length(connection, METHODS[i].token) == 0)
        i++;
    request->method = METHODS[i].name;
    request->path = copy_token(connection, METHODS[i].token);
    if (lws_hdr_total_length(connection, WSI_TOKEN_HTTP_URI_ARGS) > 0)
        read_query(connection, &request->query);
}

/* libwebsockets keeps the headers that it knows apart from the others, and cannot list those. */
static char *copy_header(struct lws *connection, const char *name)
{
    char key[HEADER_NAME_MAX + 2] = {0};
    int size = 0;
    for (; name[size] && size < HEADER_NAME_MAX; size++)
        key[size] = (char)tolower((unsigned char)name[size]);
    key[size++] = ':';

    int length = lws_hdr_custom_length(connection, key, size);
    if (length > 0) {
        char *text = xcalloc(length + 1, 1);
        lws_hdr_custom_copy(connection, text, length + 1, key, size);
        return text;
    }
    for (int token = 0; token < WSI_TOKEN_COUNT; token++) {
        const char *known = (const char *)lws_token_to_string(token);
        if (known && *known == *key && strncmp(known, key, size - 1) == 0 &&
            (known[size - 1] == ':' || !known[size - 1]))
            return lws_hdr_total_length(connection, token) ? copy_token(connection, token) : NULL;
    }
    return NULL;
}

static void keep_headers(struct lws *connection, const char *const *names, Fields *headers)
{
    for (; names && *names; names++) {
        AUTO(char) *value = copy_header(connection, *names);
        if (value)
            fields_add(headers, *names, strlen(*names), text_trim(value), SERVER_HEAD_MAX);
    }
}

void head_read_headers(struct lws *connection, const Site *site, Request *request)
{
    static const char *const common[] = {COMMON_HEADERS, NULL};
    keep_headers(connection, common, &request->headers);
    keep_headers(connection, site->headers, &request->headers);
}

static bool token_is(struct lws *connection, enum lws_token_indexes token, const char *wanted)
{
    char text[32];
    return lws_hdr_copy(connection, text, sizeof text, token) > 0 &&
           strcasecmp(text_trim(text), wanted) == 0;
}

int head_read_framing(struct lws *connection, const char *method, Framing *ret, Error *error)
{
    bool has_length = lws_hdr_total_length(connection, WSI_TOKEN_HTTP_CONTENT_LENGTH) > 0;
    bool has_coding = lws_hdr_total_length(connection, WSI_TOKEN_HTTP_TRANSFER_ENCODING) > 0;
    /* With these methods and no length, libwebsockets takes all that follows for the body. */
    bool endless = !has_length && list_contains("POST,PUT,PATCH", method);

    Framing framing = {
        .chunked = token_is(connection, WSI_TOKEN_HTTP_TRANSFER_ENCODING, "chunked"),
        .expects_continue = token_is(connection, WSI_TOKEN_HTTP_EXPECT, "100-continue"),
        .last = endless || !token_is(connection, WSI_TOKEN_HTTP, "HTTP/1.1") ||
                token_is(connection, WSI_TOKEN_CONNECTION, "close"),
    };
    /* Also for "%0A" in the path, at which libwebsockets cuts the line short. */
    if (lws_hdr_total_length(connection, WSI_TOKEN_HTTP) == 0)
        return fail(error, ERROR_INVALID, "the request line is malformed");
    if (has_coding && !(framing.chunked && endless))
        return fail(error, ERROR_INVALID,
                    "Transfer-Encoding can only be chunked, on a POST, PUT or PATCH that has no "
                    "Content-Length");
    if (has_length) {
        AUTO(char) *text = text_trim(copy_token(connection, WSI_TOKEN_HTTP_CONTENT_LENGTH));
        if (strlen(text) > 18 || !text_to_int(text, 0, INT64_MAX, &framing.length))
            return fail(error, ERROR_INVALID, "Content-Length is not a number");
    }
    *ret = framing;
    return 0;
}
