/* What a handler is given, and what it fills in. */
#pragma once

#include "base/buf.h"
#include "base/json.h"

/* Names and values in turn, each with its NUL. They take no more memory than they did in the head.
 */
typedef Buf Fields;

/* The path and the query are percent-decoded, and may be any bytes but NUL, CR and LF. */
typedef struct {
    const char *method;
    char *path;
    Buf body;
    Fields headers, parameters, query;
} Request;

/* These give the first value, or "" if there is none. A header's name matches in any case. */
NEVER_NULL const char *request_header(const Request *request, const char *name);
NEVER_NULL const char *request_parameter(const Request *request, const char *name);
NEVER_NULL const char *request_query(const Request *request, const char *name);
size_t request_header_count(const Request *request, const char *name);

#define RESPONSE_MAX (16 * MIB)

typedef struct {
    int status;               /* starts as 200 */
    const char *content_type; /* a constant; starts as plain text */
    Buf body;                 /* past RESPONSE_MAX the client gets a 500 */
    Buf headers;
    bool deferred; /* set by a route's `handle` to pass the request on to its `work` */
} Response;

/* A value that is empty or holds a control character is left out. */
void response_header(Response *response, const char *name, const char *value);
/* These replace the status and the body. */
void response_text(Response *response, int status, const char *pattern, ...) PRINTF(3, 4);
void response_json(Response *response, int status, const json_t *json);

/* The rest is for the server itself. */

void fields_add(Fields *fields, const char *name, size_t name_size, const char *value, size_t size);
Request request_make(void);
void request_done(Request *request);

/* Whether the path fits a Route's. If so, the request gets its parameters. */
bool request_match(Request *request, const char *pattern);

Response response_make(void);
void response_done(Response *response);
/* Appends it as HTTP/1.1. */
void response_print(const Response *response, bool with_body, bool closing, Buf *out);
