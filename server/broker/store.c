#include "server/broker/store.h"

#include <stdio.h>

#include "base/log.h"
#include "base/random.h"
#include "base/text.h"
#include "controller/runtime/secret.h"
#include "reconcilers/services/record.h"

StoreName store_name(const char *id)
{
    StoreName name;
    snprintf(name.text, sizeof name.text, "osb-%.32s", digest_of(DIGEST_SHA256, id).hex);
    return name;
}

bool store_is_addressed(const Request *request, Span object)
{
    if (!span_is(scan_member(scan_path(object, "metadata.labels"), ORIGIN_LABEL), "\"" ORIGIN "\""))
        return false;
    AUTO(char) *instance = scan_string(scan_path(object, "spec.instanceRef.name"));
    return !*instance || streq(instance, store_name(request_parameter(request, "instance")).text);
}

static int read_text(Call *call, const Resource *resource, const char *id, Buf *text)
{
    StoreName name = store_name(id);
    AUTO(HttpReply) reply = {0};
    KubeCall get = {.ref = {resource, call->api->namespace, name.text}};
    if (kube_call(call->kube, &get, &reply, &call->error) < 0)
        return call->error.code == ERROR_NOT_FOUND ? 0 : -1;
    if (store_is_addressed(call->request, (Span){reply.body.data, reply.body.size})) {
        *text = reply.body;
        reply.body = (Buf){0};
    }
    return 0;
}

int store_read_text(Call *call, Buf *text)
{
    return read_text(call, call->resource, call_id(call->request), text);
}

static int find(Call *call, const Resource *resource, const char *id, json_t **ret)
{
    AUTO(Buf) text = {0};
    if (read_text(call, resource, id, &text) < 0)
        return -1;
    *ret = NULL;
    return text.size ? json_parse(text.data, text.size, ret, &call->error) : 0;
}

int store_find(Call *call, json_t **ret)
{
    return find(call, call->resource, call_id(call->request), ret);
}

int store_find_instance(Call *call, json_t **ret)
{
    return find(call, &SERVICE_INSTANCE, request_parameter(call->request, "instance"), ret);
}

bool store_is_pending(const json_t *object)
{
    return !is_stalled(object) && (!is_ready(object) || is_deleting(object));
}

/* Each request has a Secret of its own, made before the spec that names it. So the reconciler never
 * misses it, and a request that loses a race has changed nothing. */
static int attach_parameters(Call *call, Ref owner, json_t *spec, const json_t *parameters)
{
    if (json_object_size(parameters) == 0)
        return 0;
    AUTO(char) *name = format("%s-%.8s", owner.name, random_uuid().text);
    json_put(
        spec, "parametersFrom",
        json_pack("[{s{ss ss}}]", "secretKeyRef", "name", name, "key", PLATFORM_PARAMETERS_KEY));
    return platform_secret_create(call->kube, owner, name, parameters, &call->error);
}

/* The next two only tidy up. What they miss goes with the resource, or in store_sweep. */

static void drop_secret(Call *call, const char *name)
{
    Error error;
    if (*name &&
        kube_delete(call->kube, (Ref){&SECRET, call->api->namespace, name}, NULL, &error) < 0)
        log_warn("cannot delete unused parameters", "secret", name, "error", error.message);
}

/* Deletes the Secret of a write that failed, but only if it is sure that nothing names it: a write
 * with no reply may still take effect, and one that was sent twice may have already. */
static int abandon_write(Call *call, const json_t *written)
{
    Error cause = call->error;
    AUTO(json_t) *live = NULL;
    bool was_refused = cause.status >= 400 && cause.status < 500;
    if (was_refused && *platform_secret_name(written) && store_find(call, &live) == 0 &&
        !streq(platform_secret_name(live), platform_secret_name(written)))
        drop_secret(call, platform_secret_name(written));
    call->error = cause;
    return -1;
}

int store_parameters(Call *call, const json_t *object, json_t **ret)
{
    Ref ref = {&SECRET, call->api->namespace, platform_secret_name(object)};
    AUTO(json_t) *secret = NULL;
    if (*ref.name && kube_get(call->kube, ref, &secret, &call->error) < 0) {
        if (call->error.code != ERROR_NOT_FOUND ||
            platform_secret_recover(call->api->manager, call->resource, object, &call->error) < 0)
            return -1;
        /* It is back, or an update has replaced it since `object` was read: the call runs again. */
        return fail(&call->error, ERROR_CONFLICT, "Secret %s, with the parameters, is not there",
                    ref.name);
    }

    AUTO(json_t) *data = secret_data(secret);
    const char *text = text_or(json_text_at(data, PLATFORM_PARAMETERS_KEY), "{}");
    return json_parse(text, strlen(text), ret, &call->error);
}

int store_applied(Call *call, const json_t *object, json_t **ret)
{
    AUTO(Record) record = {0};
    if (record_read(call->api->manager, call->resource, object, &record, &call->error) < 0)
        return -1;
    if (!json_at(record.data, "applied"))
        return fail(&call->error, ERROR_NOT_FOUND, "nothing has been applied to %s",
                    name_of(object));
    *ret = json_pack("{s{} s{}}", "given", "credentials");
    return json_object_update(*ret, json_at(record.data, "applied"));
}

static void log_request(const Call *call, const char *name, const char *requester)
{
    log_info("broker API request accepted", "method", call->request->method, "kind",
             call->resource->kind, "name", name, "id", call_id(call->request), "user", requester,
             "request", request_header(call->request, REQUEST_IDENTITY_HEADER));
}

static int refuse_if_foreign(Call *call, Ref ref)
{
    AUTO(HttpReply) reply = {0};
    Error ignored;
    if (call->error.code == ERROR_EXISTS &&
        kube_call(call->kube, &(KubeCall){.ref = ref}, &reply, &ignored) == 0 &&
        !store_is_addressed(call->request, (Span){reply.body.data, reply.body.size}))
        return call_refuse(call, 409, NULL, "this id is in use elsewhere");
    return -1;
}

int store_create(Call *call, json_t *spec, const json_t *parameters, json_t **ret)
{
    StoreName name = store_name(call_id(call->request));
    Ref ref = {call->resource, call->api->namespace, name.text};
    AUTO(char) *requester = call_requester(call);
    AUTO(json_t) *object = object_make(ref);
    set_label(object, ORIGIN_LABEL, ORIGIN);
    if (call->resource == &SERVICE_BINDING)
        set_label(object, BOUND_INSTANCE_LABEL, json_text_at(spec, "instanceRef.name"));
    if (*requester)
        set_annotation(object, REQUESTER_ANNOTATION, requester);
    json_put(object, "spec", json_incref(spec));
    json_put_text(spec, "externalID", call_id(call->request));

    if (attach_parameters(call, ref, spec, parameters) < 0)
        return -1;
    if (kube_create(call->kube, call->resource, object, ret, &call->error) < 0) {
        abandon_write(call, object);
        return refuse_if_foreign(call, ref);
    }
    log_request(call, name.text, requester);
    return 0;
}

/* A merge patch that fails if the resource has changed since it was read. */
static json_t *guarded_patch(const json_t *object, const char *requester)
{
    return json_pack("{s{ss s{ss?}}}", "metadata", "resourceVersion",
                     json_text_at(object, "metadata.resourceVersion"), "annotations",
                     REQUESTER_ANNOTATION, text_or(requester, NULL));
}

int store_change(Call *call, const json_t *object, json_t *changes, const json_t *parameters,
                 json_t **ret)
{
    AUTO(char) *requester = call_requester(call);
    AUTO(json_t) *patch = guarded_patch(object, requester);
    json_put(patch, "spec", changes ? json_incref(changes) : json_object());
    json_put(patch, "spec.context.attempt",
             json_integer(json_int_at(object, "metadata.generation") + 1));
    if (parameters)
        json_put(patch, "spec.parametersFrom", json_null());

    if (attach_parameters(call, ref_to(call->resource, object), json_at(patch, "spec"),
                          parameters) < 0)
        return -1;
    if (kube_patch(call->kube, ref_to(call->resource, object), patch, ret, &call->error) < 0)
        return abandon_write(call, patch);
    if (parameters)
        drop_secret(call, platform_secret_name(object));
    log_request(call, name_of(object), requester);
    return 0;
}

int store_delete(Call *call, const json_t *object, json_t **ret)
{
    Ref ref = ref_to(call->resource, object);
    AUTO(char) *requester = call_requester(call);
    AUTO(json_t) *patch = guarded_patch(object, requester);
    AUTO(json_t) *annotated = NULL;
    if (!streq(requester, annotation_of(object, REQUESTER_ANNOTATION)) &&
        kube_patch(call->kube, ref, patch, &annotated, &call->error) < 0)
        return -1;

    AUTO(json_t) *options =
        json_pack("{s{ss ss}}", "preconditions", "uid", uid_of(object), "resourceVersion",
                  json_text_at(annotated ?: object, "metadata.resourceVersion"));
    AUTO(json_t) *left = NULL;
    KubeCall request = {"DELETE", ref, .body = options};
    if (kube_call_json(call->kube, &request, &left, &call->error) < 0 &&
        call->error.code != ERROR_NOT_FOUND)
        return -1;
    log_request(call, ref.name, requester);
    *ret = is_deleting(left) ? TAKE(left) : NULL;
    return 0;
}

int store_sweep(Call *call)
{
    StoreName name = store_name(call_id(call->request));
    Ref owner = {call->resource, call->api->namespace, name.text};
    AUTO(json_t) *live = NULL;
    if (kube_find(call->kube, owner, &live, &call->error) < 0)
        return -1;
    /* It is there, and store_find hides it: a binding of another instance, say. */
    if (live && !is_deleting(live))
        return 0;
    return platform_secrets_delete(call->kube, owner, &call->error);
}
