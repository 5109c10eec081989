#include "server/console/console.h"

#include "base/text.h"
#include "server/console/assets.h"
#include "server/console/calls.h"

#define CLOSE_MALFORMED 4400
#define CLOSE_UNAUTHORIZED 4401

/* The last two directives make the browser refuse every way of turning text into markup. */
#define CONTENT_SECURITY_POLICY                                                                    \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "                    \
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "            \
    "require-trusted-types-for 'script'; trusted-types 'none'"

typedef struct {
    ConsoleOptions options;
    Calls *calls;
} Console;

typedef struct {
    Console *console;
    WebSocket *socket;
    char *token; /* NULL until one is accepted */
} Session;

static bool admit(void *data, const Request *request, Response *response)
{
    const Console *console = data;
    const char *host = request_header(request, "Host"), *origin = request_header(request, "Origin");

    response_header(response, "Content-Security-Policy", CONTENT_SECURITY_POLICY);
    response_header(response, "Cross-Origin-Opener-Policy", "same-origin");
    response_header(response, "Cross-Origin-Resource-Policy", "same-origin");
    response_header(response, "Referrer-Policy", "same-origin");
    response_header(response, "X-Content-Type-Options", "nosniff");

    if (!console_accepts_host(&console->options.access, host))
        response_text(response, 403, "the console is not served under this host name; %s\n",
                      console->options.access.run_token ? "use localhost" : "see --console-host");
    else if (*origin && !console_is_own_origin(origin, host))
        response_text(response, 403, "the console takes no requests from other sites\n");
    return response->status == 200;
}

static const char *media_type(const char *path)
{
    if (ends_with(path, ".js"))
        return "text/javascript; charset=utf-8";
    if (ends_with(path, ".css"))
        return "text/css; charset=utf-8";
    return ends_with(path, ".svg") ? "image/svg+xml" : "text/html; charset=utf-8";
}

/* Any address outside /assets/ gets the one page, whose script decides what it shows. */
static void get_file(UNUSED void *data, const Request *request, Response *response)
{
    const char *path = text_or(request_parameter(request, "path"), "index.html");
    const Asset *asset = CONSOLE_ASSETS;
    while (asset->path && !streq(asset->path, path))
        asset++;
    if (!asset->path) {
        response_text(response, 404, "the console has no such file\n");
        return;
    }

    response->content_type = media_type(path);
    response_header(response, "Cache-Control", "no-cache");
    response_header(response, "ETag", asset->etag);
    if (streq(request_header(request, "If-None-Match"), asset->etag))
        response->status = 304;
    else
        buf_add(&response->body, asset->bytes, asset->size);
}

static void get_settings(void *data, UNUSED const Request *request, Response *response)
{
    const Console *console = data;
    AUTO(json_t) *settings = json_pack("{sb}", "local", console->options.access.run_token != NULL);
    response_header(response, "Cache-Control", "no-store");
    response_json(response, 200, settings);
}

static void require_origin(UNUSED void *data, const Request *request, Response *response)
{
    if (!*request_header(request, "Origin"))
        response_text(response, 403, "the Origin header is missing\n");
}

static void *on_opened(void *data, UNUSED const Request *request, WebSocket *socket)
{
    return NEW(Session, data, socket);
}

static void greet(Session *session, const char *token)
{
    const ConsoleOptions *options = &session->console->options;
    if (!console_accepts_token(&options->access, token)) {
        websocket_close(session->socket, CLOSE_UNAUTHORIZED);
        return;
    }
    session->token = xstrdup(token);

    AUTO(json_t) *welcome = json_pack("{s{}}", "welcome");
    if (options->access.run_token)
        json_put_text(welcome, "welcome.namespace", text_or(options->config->namespace, "default"));
    AUTO(char) *text = json_print(welcome);
    (void)websocket_send(session->socket, text);
}

static void on_message(void *data, const char *text, size_t size)
{
    Session *session = data;
    Calls *calls = session->console->calls;
    AUTO(json_t) *message = json_read(text, size, 0);
    const char *verb = json_text_at(message, "verb");

    if (!json_is_object(message))
        websocket_close(session->socket, CLOSE_MALFORMED);
    else if (!session->token)
        greet(session, json_text_at(message, "token"));
    else if (streq(verb, "ping"))
        (void)websocket_send(session->socket, "{}");
    else if (streq(verb, "cancel"))
        calls_cancel(calls, session->socket, json_int_at(message, "id"));
    else
        calls_start(calls, session->socket, session->token, TAKE(message), json_weight(text, size));
}

static void on_drained(void *data)
{
    calls_wake(((Session *)data)->console->calls);
}

static void on_closed(void *data)
{
    Session *session = data;
    calls_cancel(session->console->calls, session->socket, ALL_CALLS);
    free(session->token);
    free(session);
}

static void release(void *data)
{
    Console *console = data;
    calls_free(console->calls);
    free(console);
}

int console_serve(Server *server, const char *address, const ConsoleOptions *options, Error *error)
{
    static const WebSocketHandlers socket = {on_opened, on_message, on_drained, on_closed};
    static const Route routes[] = {
        {"GET", "/api/socket", require_origin, .websocket = &socket},
        {"GET", "/api/settings", get_settings},
        {"GET", "/assets/{path...}", get_file},
        {"GET", "/{page...}", get_file},
        {"GET", "/", get_file},
        {0},
    };
    Calls *calls = calls_new(options->config, options->access.run_token != NULL);
    Site site = {
        .routes = routes,
        .data = NEW(Console, *options, calls),
        .admit = admit,
        .release = release,
        .certificate_file = options->certificate_file,
        .key_file = options->key_file,
    };
    return server_serve(server, address, &site, error);
}
