#include "server/broker/call.h"

#include <ctype.h>

#include "base/base64.h"
#include "base/log.h"
#include "base/text.h"
#include "controller/status/last_operation.h"

#define ATTEMPTS_MAX 5
#define ID_MAX 1024
#define REQUESTER_MAX 256

/* Before 2.14 a bind or unbind cannot be asynchronous, so its call waits. Other calls need workers
 * too. */
#define ASYNC_BINDINGS_SINCE 14
#define WAITING_CALLS_MAX (SERVER_WORKERS / 2)

const Resource *call_resource(const Request *request)
{
    return *request_parameter(request, "binding") ? &SERVICE_BINDING : &SERVICE_INSTANCE;
}

const char *call_id(const Request *request)
{
    return text_or(request_parameter(request, "binding"), request_parameter(request, "instance"));
}

int call_minor_version(const Request *request)
{
    const char *version = request_header(request, VERSION_HEADER);
    if (!starts_with(version, "2.") || !isdigit((unsigned char)version[2]))
        return -1;
    return (int)MIN(strtoul(version + 2, NULL, 10), 9999);
}

char *call_requester(const Call *call)
{
    const char *value = strchr(request_header(call->request, ORIGINATING_IDENTITY_HEADER), ' ');
    AUTO(char) *text = value ? base64_decode(value, NULL) : NULL;
    AUTO(json_t) *who = text ? json_loads(text, 0, NULL) : NULL;
    const char *id = text_or(json_text_at(who, "user_id"), json_text_at(who, "uid"));
    return text_clean(text_or(json_text_at(who, "username"), id), REQUESTER_MAX);
}

void call_write_error(Response *response, int status, const char *code, const char *description)
{
    AUTO(json_t) *body = json_pack("{ss* so}", "error", code, "description",
                                   json_clean_string(description, DESCRIPTION_MAX));
    response_json(response, status, body);
}

int call_answer(Call *call, int status, json_t *owned)
{
    AUTO(json_t) *body = owned ?: json_object();
    AUTO(char) *text = json_print_exact(body);
    response_text(call->response, status, "%s", text);
    call->response->content_type = "application/json";
    call->answered = true;
    return -1;
}

void call_set_refusal(Call *call, int status, const char *code, const char *pattern, ...)
{
    AUTO(char) *description = FORMAT_ARGUMENTS(pattern);
    call_write_error(call->response, status, code, description);
    call->answered = true;
}

int call_require_fields(Call *call, const char *const *names)
{
    for (; *names; names++)
        if (!*json_text_at(call->body, *names))
            return call_refuse(call, 400, NULL, "%s is missing", *names);
    return 0;
}

json_t *call_object(const Call *call, const char *key)
{
    json_t *given = json_at(call->body, key);
    return json_is_object(given) ? json_copy(given) : json_object();
}

bool call_will_poll(const Call *call)
{
    return streq(request_query(call->request, "accepts_incomplete"), "true");
}

int call_require_async(Call *call)
{
    if (call_will_poll(call))
        return 0;
    if (call->resource != &SERVICE_BINDING ||
        call_minor_version(call->request) >= ASYNC_BINDINGS_SINCE)
        return call_refuse(call, 422, "AsyncRequired",
                           "This service plan requires client support for asynchronous service "
                           "operations.");
    if (call->api->waiting_calls > WAITING_CALLS_MAX)
        return call_refuse_busy(call, "too many synchronous bindings are under way");
    return 0;
}

/* A member that is null counts as absent. */
static int check_types(Call *call)
{
    static const struct {
        const char *path;
        json_type type;
    } members[] = {
        {"service_id", JSON_STRING},
        {"plan_id", JSON_STRING},
        {"organization_guid", JSON_STRING},
        {"space_guid", JSON_STRING},
        {"app_guid", JSON_STRING},
        {"parameters", JSON_OBJECT},
        {"context", JSON_OBJECT},
        {"context.namespace", JSON_STRING},
        {"bind_resource", JSON_OBJECT},
        {"maintenance_info", JSON_OBJECT},
        {"maintenance_info.version", JSON_STRING},
    };
    for (size_t i = 0; i < COUNT(members); i++) {
        const json_t *value = json_at(call->body, members[i].path);
        if (value && !json_is_null(value) && json_typeof(value) != members[i].type)
            return call_refuse(call, 400, NULL, "%s must be %s", members[i].path,
                               members[i].type == JSON_STRING ? "a string" : "an object");
    }
    return 0;
}

static int read_request(Call *call)
{
    const Request *request = call->request;
    AUTO(char) *clean = text_clean(call_id(request), ID_MAX);
    if (!streq(clean, call_id(request)) || strpbrk(clean, "\t\n"))
        return call_refuse(call, 400, NULL, "an id must be printable text of at most %d bytes",
                           ID_MAX);
    if (!list_contains("PUT,PATCH", request->method))
        return 0;

    if (json_parse(buf_text(&request->body), request->body.size, &call->body, &call->error) < 0)
        return call_refuse(call, 400, NULL, "the body: %s", call->error.message);
    if (!json_is_object(call->body))
        return call_refuse(call, 400, NULL, "the body must be a JSON object");
    return check_types(call);
}

static void answer_failure(Call *call)
{
    ErrorCode code = call->error.code;
    if (code == ERROR_CONFLICT || code == ERROR_EXISTS) {
        call_set_refusal(call, 422, "ConcurrencyError", "%s; try again", call->error.message);
        return;
    }
    bool is_temporary =
        code == ERROR_UNREACHABLE || code == ERROR_NO_REPLY || code == ERROR_CANCELLED;
    log_warn("a broker API request failed", "method", call->request->method, "path",
             call->request->path, "error", call->error.message);
    call_set_refusal(call, is_temporary ? 503 : 500, NULL, "%s", call->error.message);
}

void call_run(BrokerApi *api, CallStep step, const Request *request, Response *response)
{
    Call call = {api, api->manager->kube, request, response, call_resource(request)};
    bool may_wait = call.resource == &SERVICE_BINDING && !call_will_poll(&call) &&
                    list_contains("PUT,DELETE", request->method);
    api->waiting_calls += may_wait;

    bool again = read_request(&call) == 0;
    for (int attempt = 1; again && attempt <= ATTEMPTS_MAX; attempt++)
        again = step(&call) < 0 && !call.answered &&
                (call.error.code == ERROR_CONFLICT || call.error.code == ERROR_EXISTS);
    if (!call.answered)
        answer_failure(&call);

    api->waiting_calls -= may_wait;
    json_decref(call.body);
}
