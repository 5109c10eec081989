/* An HTTP/1.1 client. A request runs on the thread that makes it, over a pooled connection, so a
 * slow peer holds up nobody else. Redirects are not followed. Thread-safe. */
#pragma once

#include <sys/types.h>

#include "base/buf.h"
#include "base/error.h"
#include "base/stop.h"

typedef struct Http Http;

/* Once `stop` is requested, running and later requests fail with ERROR_CANCELLED. */
Http *http_new(const Stop *stop);
void http_free(Http *http);
DEFINE_AUTO(Http, http_free)

const Stop *http_stop(const Http *http);

/* Closes the connections that have been idle for too long, as each request does too. */
void http_close_old(Http *http);

/* No request is sent once clock_now() has passed `deadline`. A leader keeps moving this ahead, so
 * that if it is paused for longer than its lease, it sends nothing when it resumes. */
void http_set_fence(Http *http, Usec deadline);

typedef struct HttpReply HttpReply;

/* Called for each request of the thread that set them. That thread may pass them on to threads that
 * it starts. Either function may be NULL. */
typedef struct {
    /* Asked just before the request is sent. If it says no, that fails with ERROR_CANCELLED. */
    bool (*may_send)(void *data);
    /* Told how the request to `authority` ended. `error` is NULL if a whole reply came. */
    void (*observe)(void *data, const char *authority, const HttpReply *reply, const Error *error);
    void *data;
    const char *tenant; /* as in throttle.h */
} HttpHooks;

void http_set_hooks(HttpHooks hooks);
HttpHooks http_hooks(void);

typedef struct {
    const char *name;
    const char *value; /* NULL leaves the header out */
} HttpHeader;

/* Any field may be NULL or empty. */
typedef struct {
    const char *ca;                /* PEM; replaces the system's trust */
    const char *certificate, *key; /* PEM */
    const char *server_name;       /* to verify in place of the URL's host */
    bool insecure;
} HttpTls;

/* A part of a file. It is read with pread, so requests can share a descriptor. */
typedef struct {
    int fd;
    off_t offset, size;
} HttpFile;

typedef struct {
    const char *method; /* default GET */
    const char *url;
    const HttpHeader *headers; /* ends with {0} */
    const char *body;          /* text, or */
    const HttpFile *body_file; /* bytes that are streamed */
    const char *wanted_header; /* of the reply, to give in `header` */

    /* Whose Retry-After holds this request back; see throttle.h. It waits for a few seconds, and
     * otherwise fails with ERROR_UNREACHABLE. With NULL, Retry-After is left to the caller. */
    const char *peer;

    HttpTls tls;
    const char *proxy; /* default from the environment */
    Usec timeout;      /* for the whole exchange; default 30 s */
    size_t max_reply;  /* default 8 MiB */

    /* For a request that must not arrive twice. libcurl silently sends again when a reused
     * connection dies, so this one gets a fresh connection. */
    bool once;

    /* If set, gets the body of a 2xx reply as it arrives. Returning false ends the exchange, which
     * is not a failure. */
    bool (*sink)(void *data, const char *bytes, size_t size);
    void *sink_data;
} HttpRequest;

struct HttpReply {
    int status;
    Usec retry_after; /* 0 if the reply gave none */
    char *location;   /* where a redirect leads, as an absolute URL, or NULL */
    char *challenge;  /* the first WWW-Authenticate header, or NULL */
    char *header;     /* the first that is the request's `wanted_header`, or NULL */
    Buf body;
};

void http_reply_done(HttpReply *reply);
DEFINE_AUTO_VALUE(HttpReply, http_reply_done)

static inline bool http_succeeded(const HttpReply *reply)
{
    return reply->status >= 200 && reply->status < 300;
}

/* Succeeds if a whole reply came, whatever its status. `reply` starts zeroed and can be reused.
 * Errors name the peer; ERROR_UNREACHABLE and ERROR_NO_REPLY tell whether the request left. */
MUST_CHECK int http_perform(Http *http, const HttpRequest *request, HttpReply *reply, Error *error);
