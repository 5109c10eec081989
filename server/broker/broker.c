#include "server/broker/broker.h"

#include "base/file.h"
#include "base/text.h"
#include "reconcilers/services/catalog/selector.h"
#include "server/broker/offers.h"
#include "server/broker/routes.h"

/* Ids are opaque, and may hold a slash. */
#define INSTANCE "/v2/service_instances/{instance...}"
#define BINDING INSTANCE "/service_bindings/{binding...}"

static void get_catalog(void *api, const Request *request, Response *response)
{
    AUTO(json_t) *catalog = offers_catalog(api);
    response_json(response, 200, catalog);

    AUTO(char) *tag = format("\"%.32s\"", digest_of(DIGEST_SHA256, buf_text(&response->body)).hex);
    response_header(response, "ETag", tag);
    if (strstr(request_header(request, "If-None-Match"), tag))
        response->status = 304;
}

#define DEFINE_HANDLER(name, step)                                                                 \
    static void name(void *api, const Request *request, Response *response)                        \
    {                                                                                              \
        call_run(api, step, request, response);                                                    \
    }

DEFINE_HANDLER(provision, route_provision);
DEFINE_HANDLER(update, route_update);
DEFINE_HANDLER(get_instance, route_get_instance);
DEFINE_HANDLER(bind_instance, route_bind);
DEFINE_HANDLER(get_binding, route_get_binding);
DEFINE_HANDLER(delete_either, route_delete);
DEFINE_HANDLER(poll_either, route_poll);

/* The longer paths come first, since an id would swallow their ends. */
static const Route ROUTES[] = {
    {"GET", BINDING "/last_operation", route_poll_cached, poll_either},
    {"GET", INSTANCE "/last_operation", route_poll_cached, poll_either},
    {"PUT", BINDING, .work = bind_instance},
    {"GET", BINDING, .work = get_binding},
    {"DELETE", BINDING, .work = delete_either},
    {"PUT", INSTANCE, .work = provision},
    {"PATCH", INSTANCE, .work = update},
    {"GET", INSTANCE, .work = get_instance},
    {"DELETE", INSTANCE, .work = delete_either},
    {"GET", "/v2/catalog", .work = get_catalog},
    {0},
};

static void refuse(Response *response, int status, const char *message)
{
    call_write_error(response, status, NULL, message);
}

/* "…/service_bindings/", with the id left out, must not pass for an instance. */
static bool has_stray_path(const Request *request)
{
    const char *instance = request_parameter(request, "instance");
    return strstr(instance, "/service_bindings") || ends_with(call_id(request), "/") ||
           ends_with(call_id(request), "/last_operation");
}

static bool admit(void *data, const Request *request, Response *response)
{
    BrokerApi *api = data;
    response_header(response, REQUEST_IDENTITY_HEADER,
                    request_header(request, REQUEST_IDENTITY_HEADER));

    if (!login_accepts(&api->login, request_header(request, "Authorization"))) {
        response_header(response, "WWW-Authenticate", "Basic realm=\"lastop\", charset=\"UTF-8\"");
        refuse(response, 401, "the username or the password is wrong");
    } else if (!*request_header(request, VERSION_HEADER)) {
        refuse(response, 400, "the header " VERSION_HEADER " is missing");
    } else if (call_minor_version(request) < 0) {
        refuse(response, 412, "this broker serves version 2.17, and any other 2.x");
    } else if (has_stray_path(request)) {
        refuse(response, 404, "there is nothing at this path");
    } else if (!api->manager->ready) {
        response_header(response, "Retry-After", "1");
        refuse(response, 503, "this replica is starting or stopping");
    }
    return response->status == 200;
}

static void release(void *data)
{
    BrokerApi *api = data;
    tombstones_done(&api->deleted_instances);
    tombstones_done(&api->deleted_bindings);
    json_decref(api->bundle_selector);
    json_decref(api->target_selector);
    free(api->certificate_file);
    free(api->key_file);
    free(api);
}

static int configure(BrokerApi *api, const BrokerApiOptions *options, Error *error)
{
    if (streq(options->namespace, api->manager->options.namespace) ||
        starts_with(options->namespace, "kube-"))
        return fail(error, ERROR_INVALID,
                    "bundles never run against namespace %s, so the broker API needs another",
                    options->namespace);
    if (!is_empty(options->bundle_selector) &&
        selector_parse(options->bundle_selector, &api->bundle_selector, error) < 0)
        return fail_within(error, "the broker API's bundle selector");
    if (!is_empty(options->target_selector) &&
        selector_parse(options->target_selector, &api->target_selector, error) < 0)
        return fail_within(error, "the broker API's target selector");
    return login_load(&api->login, error);
}

static void watch(BrokerApi *api)
{
    manager_watch(api->manager, &SERVICE_BUNDLE);
    manager_watch(api->manager, &SERVICE_OFFERING);
    tombstones_watch(&api->deleted_instances, manager_watch(api->manager, &SERVICE_INSTANCE),
                     api->namespace);
    tombstones_watch(&api->deleted_bindings, manager_watch(api->manager, &SERVICE_BINDING),
                     api->namespace);
}

int broker_api_serve(Manager *manager, Server *server, const BrokerApiOptions *options,
                     Error *error)
{
    BrokerApi *api = NEW(BrokerApi, manager, options->namespace,
                         .login.directory = options->credentials_directory);
    manager_on_exit(manager, release, api);
    if (configure(api, options, error) < 0)
        return -1;
    watch(api);

    if (!is_empty(options->certificate_directory)) {
        api->certificate_file = path_join(options->certificate_directory, "tls.crt");
        api->key_file = path_join(options->certificate_directory, "tls.key");
    }
    Site site = {ROUTES,
                 api,
                 BROKER_API_BODY_MAX,
                 admit,
                 refuse,
                 .certificate_file = api->certificate_file,
                 .key_file = api->key_file,
                 .idle_timeout = options->idle_timeout};
    return server_serve(server, options->address, &site, error) < 0 ? -1 : 0;
}
