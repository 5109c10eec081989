#include "reconcilers/osm/client/nbi.h"

#include <ctype.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/http/url.h"
#include "base/redact.h"
#include "base/text.h"
#include "base/thread.h"
#include "watch/kube/framer.h"

#define TOKENS "/admin/v1/tokens"
#define LIST_SIZE_MAX (64 * MIB)
#define LIST_RECORDS_MAX 50000
#define DOWNLOAD_MAX (1024 * MIB)
#define DOWNLOAD_TIMEOUT (10 * MINUTES)
#define DETAIL_MAX 700
#define LOGOUT_TIMEOUT (2 * SECONDS)
/* A write may wait behind others for the NBI's one lock. */
#define WRITE_TIMEOUT (2 * MINUTES)
#define UPLOAD_BYTES_PER_SECOND_MIN (128 * 1024)

struct Nbi {
    atomic_int references;
    Http *http;
    OsmConnection connection;

    Mutex mutex; /* held during a login, so that threads share its outcome */
    char *token;
    Error rejection;
    atomic_bool rejected; /* can be asked without waiting for a login */
};

Nbi *nbi_new(Http *http, const OsmConnection *connection)
{
    return NEW(Nbi, .references = 1, .http = http, .connection = osm_connection_copy(connection),
               .mutex = MUTEX_INIT);
}

Nbi *nbi_ref(Nbi *nbi)
{
    atomic_fetch_add(&nbi->references, 1);
    return nbi;
}

void nbi_unref(Nbi *nbi)
{
    if (!nbi || atomic_fetch_sub(&nbi->references, 1) > 1)
        return;
    osm_connection_done(&nbi->connection);
    free(nbi->token);
    free(nbi);
}

const OsmConnection *nbi_connection(const Nbi *nbi)
{
    return &nbi->connection;
}

bool nbi_login_rejected(Nbi *nbi)
{
    return nbi->rejected;
}

static Usec timeout_of(const NbiCall *call)
{
    if (call->archive)
        return WRITE_TIMEOUT + call->archive->size / UPLOAD_BYTES_PER_SECOND_MIN * SECONDS;
    if (call->download)
        return DOWNLOAD_TIMEOUT;
    if (streq(call->path, TOKENS))
        return call->body ? 0 : LOGOUT_TIMEOUT;
    return call->method ? WRITE_TIMEOUT : 0;
}

typedef struct {
    int fd;
    size_t size;
    bool failed;
} Download;

/* One that is too large is cut short, which its reader notices. */
static bool save_bytes(void *data, const char *bytes, size_t size)
{
    Download *download = data;
    download->size += size;
    download->failed = write(download->fd, bytes, size) != (ssize_t)size;
    return !download->failed && download->size <= DOWNLOAD_MAX;
}

static int send_call(Nbi *nbi, const NbiCall *call, const char *token, HttpReply *reply,
                     Error *error)
{
    const OsmConnection *connection = &nbi->connection;
    AUTO(char) *url = format("%s%s", connection->url, call->path);
    AUTO(char) *body = call->body ? json_print(call->body) : NULL;
    AUTO(char) *bearer = token ? format("Bearer %s", token) : NULL;

    const HttpHeader headers[] = {
        /* With any type allowed, OSM answers in YAML. */
        {"Accept", call->download ? "application/gzip, application/json" : "application/json"},
        {"Authorization", bearer},
        {"Content-Type", call->archive ? "application/gzip"
                         : body        ? "application/json"
                                       : NULL},
        {0},
    };
    Download download = {call->download ? *call->download : -1};
    HttpRequest request = {
        .method = call->method,
        .url = url,
        .headers = headers,
        .body = body,
        .body_file = call->archive,
        .peer = connection->peer,
        .tls = {.ca = connection->ca, .insecure = connection->insecure},
        .timeout = timeout_of(call),
        .once = call->method && streq(call->method, "POST"),
        .sink = call->download ? save_bytes : call->sink,
        .sink_data = call->download ? &download : call->sink_data,
    };
    if (http_perform(nbi->http, &request, reply, error) < 0) {
        osm_connection_advise(connection, error);
        return -1;
    }
    return download.failed ? fail(error, ERROR_FAILED, "no room on disk for a download") : 0;
}

/* OSM's explanation on one line, or NULL if the reply is not OSM's, as a proxy's page is not.
 * It may quote the request, and so the `credential` in it. */
static char *detail_of(const HttpReply *reply, const char *credential)
{
    Error ignored;
    AUTO(json_t) *problem = NULL;
    if (json_parse(reply->body.data, reply->body.size, &problem, &ignored) < 0 ||
        !*json_text_at(problem, "detail"))
        return NULL;
    AUTO(json_t) *secrets = json_pack("[s]", credential);
    AUTO(char) *masked = redact(json_text_at(problem, "detail"), secrets);
    AUTO(char) *clean = text_clean(masked, DETAIL_MAX);
    return text_trim(text_replace(clean, "\n", " "));
}

/* OSM reports whatever goes wrong in its database as 404, a lost connection too. */
static bool says_absent(const char *detail)
{
    return strstr(detail, "Not found any") ||
           (strstr(detail, "storage exception") && strstr(detail, "does not exist"));
}

static ErrorCode code_of(int status, const char *detail)
{
    if (strstr(detail, "database exception") && !says_absent(detail) && status != 409)
        return ERROR_FAILED;
    switch (status) {
    case 401:
    case 403:
        return ERROR_DENIED;
    case 404:
        return says_absent(detail) ? ERROR_NOT_FOUND : ERROR_FAILED;
    case 409:
        return strstr(detail, "already exists") ? ERROR_EXISTS : ERROR_INVALID;
    case 408:
    case 429:
        return ERROR_FAILED;
    default:
        return status / 100 == 4 ? ERROR_INVALID : ERROR_FAILED;
    }
}

static int explain(const Nbi *nbi, const HttpReply *reply, const char *credential, Error *error)
{
    int status = reply->status;
    AUTO(char) *detail = detail_of(reply, credential);
    if (detail)
        error_set(error, code_of(status, detail), "OSM answered %d: %s", status, detail);
    else if (status == 413)
        error_set(error, ERROR_INVALID, "too large for OSM or the proxy before it (HTTP 413)");
    else
        error_set(error, ERROR_FAILED, "%s answered HTTP %d, without OSM's explanation%s",
                  nbi->connection.url, status, status / 100 == 3 ? "; it may want https" : "");
    error->status = status;
    return -1;
}

static int parse_reply(const Nbi *nbi, const HttpReply *reply, json_t **ret, Error *error)
{
    if (json_check_weight(reply->body.data, reply->body.size, JSON_RECORD_MAX, error) < 0) {
        error->code = ERROR_FAILED;
        return fail_within(error, "the reply of %s", nbi->connection.url);
    }
    if (json_parse(reply->body.data, reply->body.size, ret, error) < 0)
        return fail(error, ERROR_FAILED, "%s did not answer in JSON", nbi->connection.url);
    return 0;
}

static int refuse_login(Nbi *nbi, const HttpReply *reply, Error *error)
{
    (void)explain(nbi, reply, nbi->connection.password, error);
    error_prefix(error, "cannot log in as %s", nbi->connection.user);
    if (error->code != ERROR_DENIED && error->code != ERROR_NOT_FOUND) {
        error->code = ERROR_FAILED;
        error->status = 0;
        return -1;
    }
    error->code = ERROR_DENIED;
    nbi->rejection = *error;
    nbi->rejected = true;
    return -1;
}

static int log_in(Nbi *nbi, Error *error)
{
    AUTO(json_t) *credentials = json_object();
    json_put_text(credentials, "username", nbi->connection.user);
    json_put_text(credentials, "password", nbi->connection.password);
    json_put_text(credentials, "project_id", nbi->connection.project);

    AUTO(HttpReply) reply = {0};
    AUTO(json_t) *granted = NULL;
    if (send_call(nbi, &(NbiCall){"POST", TOKENS, credentials}, NULL, &reply, error) < 0)
        return -1;
    if (!http_succeeded(&reply))
        return refuse_login(nbi, &reply, error);
    if (parse_reply(nbi, &reply, &granted, error) < 0)
        return -1;
    if (!*json_text_at(granted, "id"))
        return fail(error, ERROR_FAILED, "%s gave no token", nbi->connection.url);

    nbi->token = xstrdup(json_text_at(granted, "id"));
    return 0;
}

/* Replaces `*token`, which is NULL or has just been turned down, with the current one. */
static int renew(Nbi *nbi, char **token, Error *error)
{
    LOCKED(&nbi->mutex);
    if (*token && nbi->token && streq(*token, nbi->token))
        replace_string(&nbi->token, NULL);
    if (nbi->rejected) {
        *error = nbi->rejection;
        return -1;
    }
    if (!nbi->token && log_in(nbi, error) < 0)
        return -1;
    replace_string(token, xstrdup(nbi->token));
    return 0;
}

void nbi_logout(Nbi *nbi)
{
    LOCKED(&nbi->mutex);
    Error ignored;
    AUTO(char) *token = TAKE(nbi->token);
    AUTO(HttpReply) reply = {0};
    if (token)
        (void)send_call(nbi, &(NbiCall){"DELETE", TOKENS}, token, &reply, &ignored);
}

/* A lack of permission is 401 too, and no new token cures that. */
static bool wants_new_token(const HttpReply *reply)
{
    return reply->status == 401 && !strstr(buf_text(&reply->body), "Access denied");
}

static int fail_call(const Nbi *nbi, const NbiCall *call, const HttpReply *reply, const char *token,
                     Error *error)
{
    (void)explain(nbi, reply, token, error);
    AUTO(char) *detail = detail_of(reply, token);
    bool is_from_proxy =
        reply->status == 502 || reply->status == 504 || (reply->status >= 500 && !detail);
    if (wants_new_token(reply))
        error->code = ERROR_FAILED; /* OSM has just issued it, but cannot read it back */
    else if (call->method && is_from_proxy)
        error->code = ERROR_NO_REPLY; /* a proxy has given up, and OSM may not have */
    return -1;
}

bool nbi_refusal_is_final(const Error *error)
{
    return error->status == 413 || (error->status == 422 && strstr(error->message, "Format error"));
}

int nbi_call(Nbi *nbi, const NbiCall *call, json_t **ret, Error *error)
{
    AUTO(HttpReply) reply = {0};
    AUTO(char) *token = NULL;
    for (int attempt = 0; attempt == 0 || (attempt == 1 && wants_new_token(&reply)); attempt++) {
        if (renew(nbi, &token, error) < 0) {
            if (call->method && error->code == ERROR_NO_REPLY)
                error->code = ERROR_UNREACHABLE; /* only the login was sent, and not this write */
            return -1;
        }
        if (send_call(nbi, call, token, &reply, error) < 0)
            return -1;
    }
    if (!http_succeeded(&reply))
        return fail_call(nbi, call, &reply, token, error);
    return ret ? parse_reply(nbi, &reply, ret, error) : 0;
}

/* A list as it arrives. */
typedef struct {
    void (*visit)(void *data, const json_t *record);
    void *data;
    Framer framer;
    Buf outline; /* what is neither a record nor between two, which must be just "[]" */
    size_t size, records;
    size_t kept; /* the weight of the records that the visitor holds on to */
    Error problem;
} Listing;

static void listing_done(Listing *list)
{
    framer_done(&list->framer);
    buf_done(&list->outline);
}
DEFINE_AUTO_VALUE(Listing, listing_done)

static int visit_record(Listing *list, Span text, Error *error)
{
    AUTO(json_t) *record = NULL;
    if (++list->records > LIST_RECORDS_MAX)
        return fail(error, ERROR_FAILED, "it has more than %d records", LIST_RECORDS_MAX);
    if (text.size == 0)
        return fail(error, ERROR_FAILED, "a record is larger than %zu MiB", FRAME_MAX / MIB);
    if (json_check_weight(text.data, text.size, JSON_RECORD_MAX, error) < 0 ||
        json_parse(text.data, text.size, &record, error) < 0)
        return fail_within(error, "record %zu", list->records);

    list->visit(list->data, record);
    list->kept += record->refcount > 1 ? json_weight(text.data, text.size) : 0;
    if (list->kept > JSON_TREE_MAX)
        return fail(error, ERROR_FAILED, "its records would take more than %zu MiB of memory",
                    JSON_TREE_MAX / MIB);
    return 0;
}

static void on_record(void *data, Span text)
{
    Listing *list = data;
    if (!list->problem.code)
        (void)visit_record(list, text, &list->problem);
}

static bool on_list_bytes(void *data, const char *bytes, size_t size)
{
    Listing *list = data;
    Buf *rest = &list->framer.rest;
    framer_feed(&list->framer, bytes, size);
    for (size_t i = 0; i < rest->size; i++)
        if (rest->data[i] != ',' && !isspace((unsigned char)rest->data[i]))
            buf_add_char(&list->outline, rest->data[i]);
    buf_truncate(rest, 0);

    if ((list->size += size) > LIST_SIZE_MAX)
        error_set(&list->problem, ERROR_FAILED, "it is larger than %zu MiB", LIST_SIZE_MAX / MIB);
    return !list->problem.code && !list->outline.overflowed;
}

int nbi_each(Nbi *nbi, const char *path, void (*visit)(void *data, const json_t *record),
             void *data, Error *error)
{
    AUTO(Listing) list = {visit, data, framer_make(1, on_record, &list), buf_make(strlen("[]"))};
    NbiCall call = {.path = path, .sink = on_list_bytes, .sink_data = &list};
    if (nbi_call(nbi, &call, NULL, error) < 0)
        return -1;
    if (list.problem.code)
        return fail(error, ERROR_FAILED, "%s%s: %s", nbi->connection.url, path,
                    list.problem.message);
    if (list.outline.overflowed || !streq(buf_text(&list.outline), "[]"))
        return fail(error, ERROR_FAILED, "%s%s is not a JSON list", nbi->connection.url, path);
    return 0;
}

typedef struct {
    const char *field, *value;
    json_t *found;
} Selection;

static void add_if_selected(void *data, const json_t *record)
{
    const Selection *selection = data;
    if (streq(json_text_at(record, selection->field), selection->value))
        json_array_append(selection->found, (json_t *)record);
}

/* In a filter a comma separates alternatives, and cannot be escaped. */
int nbi_select(Nbi *nbi, const char *collection, const char *field, const char *value, json_t **ret,
               Error *error)
{
    AUTO(char) *escaped = url_escape(value);
    AUTO(char) *path =
        strchr(value, ',') ? xstrdup(collection) : format("%s?%s=%s", collection, field, escaped);
    AUTO(json_t) *found = json_array();
    if (nbi_each(nbi, path, add_if_selected, &(Selection){field, value, found}, error) < 0)
        return -1;
    *ret = TAKE(found);
    return 0;
}

int nbi_find(Nbi *nbi, const char *collection, const char *id, json_t **ret, Error *error)
{
    AUTO(json_t) *found = NULL;
    if (nbi_select(nbi, collection, "id", id, &found, error) < 0)
        return -1;
    *ret = json_incref(json_array_get(found, 0));
    return 0;
}

char *nbi_path(const char *collection, const char *id, const char *suffix)
{
    AUTO(char) *escaped = url_escape(id);
    return format("%s/%s%s", collection, escaped, suffix);
}
