#include "base/http/http.h"

#include <ares.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdatomic.h>
#include <strings.h>
#include <unistd.h>

#include "base/http/dns.h"
#include "base/http/http_pool.h"
#include "base/http/retry_after.h"
#include "base/http/throttle.h"
#include "base/http/url.h"
#include "base/text.h"

#define DEFAULT_TIMEOUT (30 * SECONDS)
#define DEFAULT_MAX_REPLY (8 * MIB)
#define CONNECT_TIMEOUT (10 * SECONDS)
#define THROTTLE_SLEEP_MAX (5 * SECONDS)
#define ADDRESS_LIFETIME (30 * SECONDS)
/* The kernel gives up on a peer that acknowledges nothing for this long. */
#define SILENCE_MAX (30 * SECONDS)

struct Http {
    const Stop *stop;
    _Atomic Usec fence;
    Pool pool;
};

/* One request under way. */
typedef struct {
    Http *http;
    const HttpRequest *request;
    HttpReply *reply;
    Url url;
    Usec timeout, deadline;

    Connection *connection;
    struct curl_slist *headers, *resolve, *connect_to;
    off_t uploaded;
    RetryAfter retry_after;
    bool sent, fenced, ended_by_sink;
    char detail[CURL_ERROR_SIZE];
} Exchange;

static _Thread_local HttpHooks thread_hooks;

static void start_libraries(void)
{
    if (curl_global_init(CURL_GLOBAL_DEFAULT) || ares_library_init(ARES_LIB_INIT_ALL))
        abort();
}

Http *http_new(const Stop *stop)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_libraries);
    return NEW(Http, .stop = stop, .fence = NEVER, .pool = {.mutex = MUTEX_INIT});
}

void http_free(Http *http)
{
    if (http)
        pool_done(&http->pool);
    free(http);
}

const Stop *http_stop(const Http *http)
{
    return http->stop;
}

void http_close_old(Http *http)
{
    pool_close_old(&http->pool);
}

void http_set_fence(Http *http, Usec deadline)
{
    atomic_store(&http->fence, deadline);
}

void http_set_hooks(HttpHooks hooks)
{
    thread_hooks = hooks;
    throttle_set_tenant(hooks.tenant);
}

HttpHooks http_hooks(void)
{
    return thread_hooks;
}

void http_reply_done(HttpReply *reply)
{
    buf_done(&reply->body);
    free(TAKE(reply->location));
    free(TAKE(reply->challenge));
    free(TAKE(reply->header));
}

static void exchange_done(Exchange *x)
{
    url_done(&x->url);
    curl_slist_free_all(x->headers);
    curl_slist_free_all(x->resolve);
    curl_slist_free_all(x->connect_to);
}
DEFINE_AUTO_VALUE(Exchange, exchange_done)

static int on_socket(UNUSED void *data, curl_socket_t fd, UNUSED curlsocktype purpose)
{
    unsigned silence = SILENCE_MAX / MILLISECONDS;
    (void)fcntl(fd, F_SETFD, FD_CLOEXEC);
    (void)setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &silence, sizeof silence);
    return CURL_SOCKOPT_OK;
}

/* Runs just before the request's first byte is sent. */
static int on_connected(void *data, UNUSED char *remote, UNUSED char *local, UNUSED int remote_port,
                        UNUSED int local_port)
{
    Exchange *x = data;
    x->fenced = clock_now() > atomic_load(&x->http->fence) ||
                (thread_hooks.may_send && !thread_hooks.may_send(thread_hooks.data));
    x->sent |= !x->fenced;
    return x->fenced ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

static size_t on_body(char *bytes, UNUSED size_t one, size_t size, void *data)
{
    Exchange *x = data;
    long status = 0;
    curl_easy_getinfo(x->connection->easy, CURLINFO_RESPONSE_CODE, &status);

    if (x->request->sink && status / 100 == 2)
        x->ended_by_sink = !x->request->sink(x->request->sink_data, bytes, size);
    else
        buf_add(&x->reply->body, bytes, size);
    return x->ended_by_sink || x->reply->body.overflowed ? 0 : size;
}

static void keep_header(const char *line, const char *name, char **value)
{
    size_t length = strlen(name);
    if (!*value && strncasecmp(line, name, length) == 0 && line[length] == ':')
        *value = text_trim(xstrdup(line + length + 1));
}

static size_t on_header(char *bytes, UNUSED size_t one, size_t size, void *data)
{
    Exchange *x = data;
    AUTO(char) *line = text_trim(xstrndup(bytes, size));
    retry_after_read(&x->retry_after, line);
    keep_header(line, "WWW-Authenticate", &x->reply->challenge);
    if (x->request->wanted_header)
        keep_header(line, x->request->wanted_header, &x->reply->header);
    return size;
}

static size_t on_upload(char *into, UNUSED size_t one, size_t room, void *data)
{
    Exchange *x = data;
    const HttpFile *file = x->request->body_file;
    size_t wanted = MIN(room, (size_t)(file->size - x->uploaded));
    ssize_t size = pread(file->fd, into, wanted, file->offset + x->uploaded);
    if (size < 0 || (size == 0 && wanted > 0))
        return CURL_READFUNC_ABORT;
    x->uploaded += size;
    return size;
}

static int on_rewind(void *data, curl_off_t offset, UNUSED int origin)
{
    ((Exchange *)data)->uploaded = offset;
    return CURL_SEEKFUNC_OK;
}

static void set_pem(CURL *easy, CURLoption option, const char *pem)
{
    struct curl_blob blob = {(void *)pem, strlen(pem), CURL_BLOB_COPY};
    curl_easy_setopt(easy, option, &blob);
}

/* libcurl reuses a connection only for the same blobs, so rotated ones take effect at once. */
static void set_tls(CURL *easy, const HttpTls *tls)
{
    curl_easy_setopt(easy, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, tls->insecure ? 0L : 1L);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, tls->insecure ? 0L : 2L);

    /* The system's bundle costs tens of milliseconds a connection; its directory is read lazily. */
    if (is_empty(tls->ca) && !tls->insecure && !is_empty(getenv("SSL_CERT_FILE")))
        curl_easy_setopt(easy, CURLOPT_CAINFO, getenv("SSL_CERT_FILE"));
    else if (!is_empty(tls->ca) || tls->insecure || curl_version_info(CURLVERSION_NOW)->capath)
        curl_easy_setopt(easy, CURLOPT_CAINFO, NULL);
    if (!is_empty(tls->ca)) {
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
        set_pem(easy, CURLOPT_CAINFO_BLOB, tls->ca);
    }
    if (!is_empty(tls->certificate)) {
        set_pem(easy, CURLOPT_SSLCERT_BLOB, tls->certificate);
        set_pem(easy, CURLOPT_SSLKEY_BLOB, text_or(tls->key, tls->certificate));
    }
}

static void set_transport(CURL *easy, Exchange *x)
{
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, x->detail);
    /* With HTTP/2, libcurl 7.88 leaves some complete replies hanging until their timeout. */
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "lastop/" LASTOP_VERSION);
    curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, (long)x->request->once);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)MAX(clock_poll_timeout(x->deadline), 1));
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)(CONNECT_TIMEOUT / MILLISECONDS));
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPIDLE, 15L);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPINTVL, 5L);
    curl_easy_setopt(easy, CURLOPT_SOCKOPTFUNCTION, on_socket);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, on_connected);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, x);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, x);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, x);
}

static int set_message(CURL *easy, Exchange *x, Error *error)
{
    const HttpRequest *request = x->request;

    x->headers = curl_slist_append(NULL, "Expect:");
    for (const HttpHeader *header = request->headers; header && header->name; header++) {
        if (!header->value)
            continue;
        AUTO(char) *line = format("%s: %s", header->name, header->value);
        if (strpbrk(line, "\r\n"))
            return fail(error, ERROR_INVALID, "the %s header for %s holds a line break",
                        header->name, x->url.authority);
        x->headers = curl_slist_append(x->headers, line);
    }
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, x->headers);

    if (request->body_file) {
        curl_easy_setopt(easy, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(easy, CURLOPT_INFILESIZE_LARGE, (curl_off_t)request->body_file->size);
        curl_easy_setopt(easy, CURLOPT_READFUNCTION, on_upload);
        curl_easy_setopt(easy, CURLOPT_READDATA, x);
        curl_easy_setopt(easy, CURLOPT_SEEKFUNCTION, on_rewind);
        curl_easy_setopt(easy, CURLOPT_SEEKDATA, x);
    } else if (request->body) {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request->body);
    } else if (request->method && streq(request->method, "HEAD")) {
        curl_easy_setopt(easy, CURLOPT_NOBODY, 1L);
    }
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, text_or(request->method, "GET"));
    return 0;
}

/* Looks up the first hop, so that libcurl never has to. */
static int set_address(CURL *easy, Exchange *x, const Url *hop, Error *error)
{
    Connection *connection = x->connection;
    if (url_is_address(hop->host))
        return 0;

    AUTO(char) *name = format("%s:", hop->authority);
    if (!connection->resolved || !starts_with(connection->resolved, name) ||
        clock_now() > connection->resolved_at + ADDRESS_LIFETIME) {
        AUTO(char) *addresses = NULL;
        Usec deadline = clock_now() + MIN(x->timeout, CONNECT_TIMEOUT);
        if (dns_resolve(hop->host, deadline, x->http->stop, &addresses, error) < 0)
            return -1;
        replace_string(&connection->resolved, format("%s%s", name, addresses));
        connection->resolved_at = clock_now();
    }
    x->resolve = curl_slist_append(NULL, connection->resolved);
    curl_easy_setopt(easy, CURLOPT_RESOLVE, x->resolve);
    return 0;
}

static int set_route(CURL *easy, Exchange *x, Error *error)
{
    const HttpRequest *request = x->request;

    /* TLS verifies the URL's host, so another name goes there and the real one in CONNECT_TO. */
    if (is_empty(request->tls.server_name)) {
        curl_easy_setopt(easy, CURLOPT_URL, request->url);
    } else {
        const char *path = strchrnul(request->url + strlen(x->url.scheme) + strlen("://"), '/');
        AUTO(char) *named = url_join_host(request->tls.server_name, x->url.port);
        AUTO(char) *url = format("%s://%s%s", x->url.scheme, named, path);
        AUTO(char) *detour = format("::%s", x->url.authority);
        x->connect_to = curl_slist_append(NULL, detour);
        curl_easy_setopt(easy, CURLOPT_URL, url);
        curl_easy_setopt(easy, CURLOPT_CONNECT_TO, x->connect_to);
    }

    const char *proxy = text_or(request->proxy, url_proxy_from_environment(&x->url));
    curl_easy_setopt(easy, CURLOPT_NOPROXY, "");
    curl_easy_setopt(easy, CURLOPT_PROXY, "");
    if (!proxy)
        return set_address(easy, x, &x->url, error);

    /* As in Go, the proxy resolves the peer's name, under SOCKS too. */
    AUTO(char) *spelt = strstr(proxy, "://") ? text_replace(proxy, "socks5://", "socks5h://")
                                             : format("http://%s", proxy);
    AUTO(Url) hop = {0};
    if (url_parse(spelt, &hop, error) < 0)
        return fail_within(error, "the proxy for %s", x->url.authority);
    curl_easy_setopt(easy, CURLOPT_PROXY, spelt);
    curl_easy_setopt(easy, CURLOPT_PROXYPORT, strtol(hop.port, NULL, 10));
    return set_address(easy, x, &hop, error);
}

static CURLcode transfer(Connection *connection, const Stop *stop)
{
    struct curl_waitfd stopping = {.fd = stop_fd(stop), .events = CURL_WAIT_POLLIN};
    CURLcode result = CURLE_ABORTED_BY_CALLBACK;
    int running = 0, queued = 0;

    curl_multi_add_handle(connection->multi, connection->easy);
    while (!stop_requested(stop) && curl_multi_perform(connection->multi, &running) == CURLM_OK) {
        const CURLMsg *message = curl_multi_info_read(connection->multi, &queued);
        if (message) {
            result = message->data.result;
            break;
        }
        curl_multi_poll(connection->multi, &stopping, stop ? 1 : 0, 60000, NULL);
    }
    curl_multi_remove_handle(connection->multi, connection->easy);
    return result;
}

static int explain(const Exchange *x, CURLcode code, Error *error)
{
    const char *peer = x->url.authority;
    const char *detail = text_or(x->detail, curl_easy_strerror(code));

    if (stop_requested(x->http->stop))
        return fail(error, ERROR_CANCELLED, "stopped while talking to %s", peer);
    if (x->fenced)
        return fail(error, ERROR_CANCELLED,
                    "not calling %s: this replica is no longer the leader, or no longer serves "
                    "this namespace",
                    peer);
    if (x->reply->body.overflowed)
        return fail(error, ERROR_FAILED, "the reply of %s is larger than %zu KiB", peer,
                    x->reply->body.max / KIB);
    if (!x->sent)
        return fail(error, ERROR_UNREACHABLE, "cannot reach %s: %s", peer, detail);
    if (code == CURLE_OPERATION_TIMEDOUT)
        return fail(error, ERROR_NO_REPLY, "%s did not answer within %s", peer,
                    duration_text(x->timeout).text);
    return fail(error, ERROR_NO_REPLY, "no whole reply from %s: %s", peer, detail);
}

static int exchange(Exchange *x, Error *error)
{
    CURL *easy = x->connection->easy;
    if (set_message(easy, x, error) < 0 || set_route(easy, x, error) < 0)
        return -1;
    set_tls(easy, &x->request->tls);
    set_transport(easy, x);

    CURLcode code = transfer(x->connection, x->http->stop);
    if (code != CURLE_OK && !x->ended_by_sink)
        return explain(x, code, error);

    long status = 0;
    char *location = NULL;
    curl_easy_getinfo(easy, CURLINFO_REDIRECT_URL, &location);
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
    x->reply->status = (int)status;
    x->reply->location = location ? xstrdup(location) : NULL;
    x->reply->retry_after = retry_after_delay(&x->retry_after);
    if (x->request->peer)
        throttle_note(x->request->peer, x->url.authority, x->reply->status, x->reply->retry_after);
    return 0;
}

static int await_throttle(const Exchange *x, Error *error)
{
    Usec latest = clock_now() + MIN(x->timeout, THROTTLE_SLEEP_MAX);
    for (Throttle throttle; (throttle = throttle_of(x->request->peer)).until;) {
        if (throttle.until > latest)
            return fail(error, ERROR_UNREACHABLE, "%s", throttle.message);
        if (!stop_sleep(x->http->stop, throttle.until - clock_now()))
            return fail(error, ERROR_CANCELLED, "stopped while waiting for %s", x->url.authority);
    }
    return 0;
}

int http_perform(Http *http, const HttpRequest *request, HttpReply *reply, Error *error)
{
    http_reply_done(reply);
    *reply = (HttpReply){.body = buf_make(request->max_reply ?: DEFAULT_MAX_REPLY)};

    AUTO(Exchange) x = {.http = http, .request = request, .reply = reply};
    x.timeout = request->timeout ?: DEFAULT_TIMEOUT;
    if (url_parse(request->url, &x.url, error) < 0)
        return -1;
    if (!streq(x.url.scheme, "http") && !streq(x.url.scheme, "https"))
        return fail(error, ERROR_INVALID, "a URL must start with http:// or https://");
    if (request->peer && await_throttle(&x, error) < 0)
        return -1;

    x.deadline = clock_now() + x.timeout;
    x.connection = pool_take(&http->pool, x.url.authority);
    int result = exchange(&x, error);
    if (result < 0)
        pool_discard(&http->pool, x.connection);
    else
        pool_give_back(&http->pool, x.connection);
    if (thread_hooks.observe)
        thread_hooks.observe(thread_hooks.data, x.url.authority, reply, result < 0 ? error : NULL);
    return result;
}
