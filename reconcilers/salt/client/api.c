#include "reconcilers/salt/client/api.h"

#include <stdatomic.h>

#include "base/http/throttle.h"
#include "base/http/url.h"
#include "base/text.h"
#include "base/thread.h"
#include "reconcilers/salt/client/python_json.h"

#define CALL_TIMEOUT (1 * MINUTES)
#define REPLY_MAX (8 * MIB)
#define TOKEN_MAX 128
/* CherryPy drops a session after ten idle hours, whatever the token's expiry. */
#define TOKEN_LIFE_MAX (10 * HOURS)
#define TOKEN_LIFE_MIN (2 * SECONDS)

typedef struct {
    char text[TOKEN_MAX + 1];
    Usec renew_at;
} Token;

struct SaltApi {
    atomic_int references;
    json_t *settings; /* {url, peer, ca, insecure, login: {eauth, username, password}} */
    _Atomic Usec unechoed_since, clock_offset;

    Mutex mutex;
    Token token;
};

/* Without what an editor or `echo` puts around a value. */
static int take_credential(const json_t *secret, const char *key, json_t *login, Error *error)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    const char *text = json_text(json_object_get(secret, key));
    text += starts_with(text, byte_order_mark) ? strlen(byte_order_mark) : 0;

    size_t size = strlen(text);
    while (size > 0 && strchr("\r\n", text[size - 1]))
        size--;
    if (size == 0)
        return fail(error, ERROR_INVALID, "it has no key %s, or that is empty", key);
    if (json_object_set_new(login, key, json_stringn(text, size)) < 0)
        return fail(error, ERROR_INVALID, "its key %s is not UTF-8", key);
    return 0;
}

int salt_api_new(const json_t *spec, const json_t *secret, SaltApi **ret, Error *error)
{
    AUTO(char) *base = xstrdup(json_text_at(spec, "url"));
    AUTO(Url) url = {0};
    if (url_parse(base, &url, error) < 0)
        return fail_within(error, "spec.url");
    while (ends_with(base, "/"))
        base[strlen(base) - 1] = '\0';

    AUTO(json_t) *login = json_pack("{ss}", "eauth", json_text_at(spec, "eauth"));
    if (take_credential(secret, "username", login, error) < 0 ||
        take_credential(secret, "password", login, error) < 0)
        return fail_within(error, "Secret %s", json_text_at(spec, "secretRef.name"));

    json_t *settings = json_pack("{ss ss sO* sb sO}", "url", base, "peer", url.authority, "ca",
                                 json_object_get(secret, "ca.crt"), "insecure",
                                 json_bool_at(spec, "insecureSkipTLSVerify"), "login", login);
    *ret = NEW(SaltApi, .references = 1, .settings = settings, .mutex = MUTEX_INIT);
    return 0;
}

SaltApi *salt_api_ref(SaltApi *api)
{
    api->references++;
    return api;
}

void salt_api_unref(SaltApi *api)
{
    if (!api || --api->references > 0)
        return;
    json_decref(api->settings);
    free(api);
}

bool salt_api_equal(const SaltApi *a, const SaltApi *b)
{
    return json_equal(a->settings, b->settings);
}

const char *salt_api_peer(const SaltApi *api)
{
    return json_text_at(api->settings, "peer");
}

static int perform(const SaltApi *api, Http *http, const char *path, HttpRequest request,
                   const char *token, HttpReply *reply, Error *error)
{
    AUTO(char) *url = format("%s%s", json_text_at(api->settings, "url"), path);
    HttpHeader headers[] = {
        {"Accept", request.sink ? "text/event-stream" : "application/json"},
        {"Content-Type", request.body ? "application/json" : NULL},
        {"X-Auth-Token", token},
        {0},
    };
    request.method = request.body ? "POST" : "GET";
    request.url = url;
    request.headers = headers;
    request.peer = salt_api_peer(api);
    request.tls.ca = json_text_at(api->settings, "ca");
    request.tls.insecure = json_bool_at(api->settings, "insecure");
    request.timeout = request.timeout ?: CALL_TIMEOUT;
    request.max_reply = REPLY_MAX;
    error->status = 0;
    return http_perform(http, &request, reply, error);
}

static int refusal(const SaltApi *api, const char *what, int status, Error *error)
{
    /* With Retry-After, a 403 is a rate limit, and a 500 does not tell of a missing function. */
    Throttle throttle = throttle_of(salt_api_peer(api));
    if (throttle.until)
        return fail(error, ERROR_FAILED, "%s", throttle.message);

    const char *hint = status == 400   ? "; netapi_enable_clients must list runner and runner_async"
                       : status == 401 ? "; the master's external_auth does not allow it"
                       : status == 503 ? "; the master is down, or too busy"
                                       : "";
    error_set(error, status == 401 || status == 403 ? ERROR_DENIED : ERROR_FAILED,
              "%s answered %s with HTTP status %d%s", salt_api_peer(api), what, status, hint);
    error->status = status;
    return -1;
}

/* Every reply is {"return": [answer]}. */
static int unwrap(const SaltApi *api, const char *what, const HttpReply *reply, json_t **ret,
                  Error *error)
{
    if (!http_succeeded(reply))
        return refusal(api, what, reply->status, error);

    AUTO(json_t) *json = NULL;
    Span body = {reply->body.data, reply->body.size};
    if (python_json_parse(body, &json, error) < 0 || json_array_size(json_at(json, "return")) != 1)
        return fail(error, ERROR_FAILED, "%s did not answer %s as salt-api does",
                    salt_api_peer(api), what);
    *ret = json_incref(json_array_get(json_at(json, "return"), 0));
    return 0;
}

static Usec time_at(const json_t *json, const char *path)
{
    double seconds = json_number_value(json_at(json, path));
    return (Usec)(MIN(MAX(seconds, 0), (double)UINT32_MAX) * SECONDS);
}

static int log_in(SaltApi *api, Http *http, Token *ret, Error *error)
{
    AUTO(char) *body = json_print(json_at(api->settings, "login"));
    AUTO(HttpReply) reply = {0};
    AUTO(json_t) *session = NULL;
    Usec asked_at = clock_now();

    if (perform(api, http, "/login", (HttpRequest){.body = body}, NULL, &reply, error) < 0)
        return -1;
    if (reply.status == 401)
        return fail(error, ERROR_DENIED, "%s refused the username or password, with eauth %s",
                    salt_api_peer(api), json_text_at(api->settings, "login.eauth"));
    if (unwrap(api, "the login", &reply, &session, error) < 0)
        return -1;

    const char *token = json_text_at(session, "token");
    if (!*token || strlen(token) > TOKEN_MAX)
        return fail(error, ERROR_FAILED, "%s gave no usable token", salt_api_peer(api));
    const json_t *rights = json_at(session, "perms");
    if (json_array_size(rights) + json_object_size(rights) == 0)
        return fail(error, ERROR_DENIED, "the external_auth of %s gives this login no rights",
                    salt_api_peer(api));

    /* The token's times are by the master's clock, so only their difference is used. */
    Usec life = time_at(session, "expire") - time_at(session, "start");
    *ret = (Token){.renew_at = asked_at + MIN(MAX(life, TOKEN_LIFE_MIN), TOKEN_LIFE_MAX) / 5 * 4};
    memcpy(ret->text, token, strlen(token));
    api->clock_offset = time_at(session, "start") - clock_wall();
    return 0;
}

/* `refused` is a token that must not be used again, or "". */
static int get_token(SaltApi *api, Http *http, const char *refused, Token *ret, Error *error)
{
    Token token;
    {
        LOCKED(&api->mutex);
        if (streq(api->token.text, refused))
            api->token.renew_at = 0;
        token = api->token;
    }
    if (clock_now() >= token.renew_at) {
        if (log_in(api, http, &token, error) < 0) {
            error->status = 0;
            return -1;
        }
        LOCKED(&api->mutex);
        api->token = token;
    }
    *ret = token;
    return 0;
}

int salt_login(SaltApi *api, Http *http, Error *error)
{
    Token token;
    return get_token(api, http, "", &token, error);
}

/* A request that needs a token, and what has become of it. */
typedef struct {
    const char *path;
    HttpRequest request;
    Token token;
    bool in_doubt; /* it failed, yet may have had its effect */
} Exchange;

/* salt-api forgets its tokens when it restarts, so a 401 is worth one new login. */
static int send_with_token(SaltApi *api, Http *http, Exchange *exchange, HttpReply *reply,
                           Error *error)
{
    for (int attempt = 1;; attempt++) {
        if (get_token(api, http, exchange->token.text, &exchange->token, error) < 0)
            return -1;
        if (exchange->request.sink)
            exchange->request.timeout = MAX(exchange->token.renew_at - clock_now(), SECONDS);
        if (perform(api, http, exchange->path, exchange->request, exchange->token.text, reply,
                    error) < 0) {
            exchange->in_doubt = error->code != ERROR_UNREACHABLE && error->code != ERROR_INVALID;
            return -1;
        }
        if (reply->status != 401 || attempt == 2) {
            exchange->in_doubt = reply->status < 300 || reply->status >= 500;
            return 0;
        }
    }
}

/* One function to a request, since a later one's error would hide an earlier one's jid. */
static int run_function(SaltApi *api, Http *http, const char *client, const char *function,
                        const json_t *arguments, json_t **ret, bool *ret_in_doubt, Error *error)
{
    AUTO(json_t) *chunks = json_pack("[{ss ss so}]", "client", client, "fun", function, "kwarg",
                                     json_incref((json_t *)arguments) ?: json_object());
    AUTO(char) *body = json_print(chunks);
    AUTO(HttpReply) reply = {0};
    Exchange exchange = {"/", {.body = body, .once = streq(client, "runner_async")}};

    Usec none = 0;
    atomic_compare_exchange_strong(&api->unechoed_since, &none, clock_now());
    if (send_with_token(api, http, &exchange, &reply, error) == 0 &&
        unwrap(api, function, &reply, ret, error) == 0)
        return 0;

    api->unechoed_since = 0;
    *ret_in_doubt = exchange.in_doubt;
    return -1;
}

int salt_call(SaltApi *api, Http *http, const char *function, const json_t *arguments, json_t **ret,
              Error *error)
{
    bool in_doubt = false;
    return run_function(api, http, "runner", function, arguments, ret, &in_doubt, error);
}

bool salt_lacks_function(const Error *error)
{
    return error->status == 401 || error->status == 500;
}

int salt_start(SaltApi *api, Http *http, const char *function, const json_t *arguments,
               bool *ret_in_doubt, Error *error)
{
    AUTO(json_t) *answer = NULL;
    *ret_in_doubt = true;
    if (run_function(api, http, "runner_async", function, arguments, &answer, ret_in_doubt, error) <
        0)
        return -1;

    if (!*jid_from(json_text_at(answer, "jid")).text)
        return fail(error, ERROR_FAILED, "%s gave no jid for %s", salt_api_peer(api), function);
    return 0;
}

typedef struct {
    SaltApi *api;
    void (*sink)(void *data, const char *bytes, size_t size);
    void *data;
} Listener;

static bool on_bytes(void *data, const char *bytes, size_t size)
{
    const Listener *listener = data;
    listener->api->unechoed_since = 0;
    listener->sink(listener->data, bytes, size);
    return true;
}

int salt_listen(SaltApi *api, Http *http, void (*sink)(void *data, const char *bytes, size_t size),
                void *data, Error *error)
{
    Listener listener = {api, sink, data};
    Exchange exchange = {"/events", {.sink = on_bytes, .sink_data = &listener}};
    AUTO(HttpReply) reply = {0};

    if (send_with_token(api, http, &exchange, &reply, error) < 0)
        return exchange.in_doubt && clock_now() + SECONDS > exchange.token.renew_at ? 0 : -1;
    if (!http_succeeded(&reply))
        return refusal(api, "/events", reply.status, error);
    return fail(error, ERROR_FAILED, "%s closed the event stream", salt_api_peer(api));
}

Usec salt_echo_overdue(SaltApi *api)
{
    Usec since = api->unechoed_since;
    return since ? clock_now() - since : -1;
}

Usec salt_master_time(SaltApi *api, Usec wall)
{
    return wall + api->clock_offset;
}
