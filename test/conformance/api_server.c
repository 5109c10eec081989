#include "test/conformance/api_server.h"

#include <ctype.h>

#include "base/random.h"
#include "controller/runtime/secret.h"
#include "reconcilers/services/drivers/bundle/sandbox.h"
#include "test/conformance/ledger.h"
#include "test/conformance/trial.h"
#include "test/conformance/watches.h"

#define NAMESPACES "/api/v1/namespaces/"

/* A stored object is never changed in place, so watches and backups can share it. */
static json_t *objects;
static long version;

const json_t *api_get(const char *path)
{
    return path ? json_object_get(objects, path) : NULL;
}

json_t *api_objects(void)
{
    return objects;
}

static Reply refuse(int status, const char *reason, const char *message)
{
    return (Reply){status, json_pack("{ss ss}", "reason", reason, "message", message)};
}

static const json_t *namespace_named(const char *name)
{
    AUTO(char) *path = format(NAMESPACES "%s", name);
    return api_get(path);
}

static bool has_contents(const json_t *object)
{
    const char *path;
    json_t *other;
    if (streq(json_text_at(object, "kind"), "Namespace"))
        json_object_foreach(objects, path, other)
            if (streq(namespace_of(other), name_of(object)))
                return true;
    return false;
}

static Reply store(const char *path, json_t *object, int status)
{
    json_put(object, "metadata.resourceVersion", json_sprintf("%ld", ++version));
    bool is_gone = is_deleting(object) &&
                   json_array_size(json_at(object, "metadata.finalizers")) == 0 &&
                   !has_contents(object);
    if (trial.path && streq(path, trial.path))
        ledger_note_status(json_at(object, "status"));
    if (is_gone)
        json_object_del(objects, path);
    else
        json_object_set(objects, path, object);

    watches_publish(object, is_gone);
    if (trial.subject->peer->on_object)
        trial.subject->peer->on_object(object);
    return (Reply){status, json_incref(object)};
}

static Reply store_new(const char *path, json_t *object)
{
    json_put_text(object, "metadata.uid", text_or(uid_of(object), random_uuid().text));
    json_put(object, "metadata.generation", json_integer(1));
    json_put_text(object, "metadata.creationTimestamp", time_text(clock_wall()).text);
    return store(path, object, 201);
}

static Reply create(const char *collection, const json_t *body)
{
    AUTO(char) *path = format("%s/%s", collection, name_of(body));
    const json_t *namespace = namespace_named(namespace_of(body));
    if (*namespace_of(body) && !namespace)
        return refuse(404, "NotFound", "the namespace is not found");
    if (is_deleting(namespace))
        return refuse(403, "Forbidden", "the namespace is being terminated");
    if (api_get(path))
        return refuse(409, "AlreadyExists", "it already exists");
    AUTO(json_t) *object = json_deep_copy(body);
    return store_new(path, object);
}

static Reply update(const char *path, json_t *owned)
{
    AUTO(json_t) *object = owned;
    const json_t *old = api_get(path);
    if (!json_equal(json_at(object, "metadata.resourceVersion"),
                    json_at(old, "metadata.resourceVersion")))
        return refuse(409, "Conflict", "the object has been modified");
    if (json_equal(object, old))
        return (Reply){200, TAKE(object)};

    bool asks_for_more =
        is_deleting(object) != is_deleting(old) ||
        (json_at(old, "spec") && !json_equal(json_at(object, "spec"), json_at(old, "spec")));
    json_put(object, "metadata.generation",
             json_integer(json_int_at(old, "metadata.generation") + asks_for_more));
    return store(path, object, 200);
}

/* A copy whose metadata and top level may be edited. */
static json_t *draft_of(const json_t *object)
{
    json_t *draft = json_copy((json_t *)object);
    json_put(draft, "metadata", json_copy(json_at(object, "metadata")));
    return draft;
}

/* RFC 7386. The result is new, and shares what the patch leaves alone. */
static json_t *merged(const json_t *target, json_t *patch)
{
    if (!json_is_object(patch))
        return json_incref(patch);
    json_t *result = json_is_object(target) ? json_copy((json_t *)target) : json_object(), *value;
    const char *key;
    json_object_foreach(patch, key, value)
        if (json_is_null(value))
            json_object_del(result, key);
        else
            json_object_set_new(result, key, merged(json_object_get(result, key), value));
    return result;
}

static Reply patch(const char *path, json_t *body)
{
    AUTO(json_t) *draft = draft_of(api_get(path));
    if (json_is_object(body))
        return update(path, merged(draft, body));

    /* lastop's JSON patches only set status and the version. */
    JSON_EACH(step, body) {
        AUTO(char) *field = text_replace(json_text_at(step, "path") + 1, "/", ".");
        json_put(draft, field, json_incref(json_at(step, "value")));
    }
    return update(path, TAKE(draft));
}

static Reply delete (const char *path, const char *uid)
{
    if (*uid && !streq(uid, uid_of(api_get(path))))
        return refuse(409, "Conflict", "the UID in the precondition does not match");
    json_t *draft = draft_of(api_get(path));
    if (!is_deleting(draft))
        json_put_text(draft, "metadata.deletionTimestamp", time_text(clock_wall()).text);
    return update(path, draft);
}

static Reply list(const char *collection)
{
    json_t *items = json_array(), *object;
    const char *path;
    json_object_foreach(objects, path, object)
        if (starts_with(path, collection))
            json_array_append(items, object);
    return (Reply){200, json_pack("{so}", "items", items)};
}

Reply api_serve(const Request *request)
{
    const char *method = request->method;
    if (streq(method, "POST"))
        return create(request->path, request->body);
    if (starts_with(request->query, "limit="))
        return list(request->path);

    AUTO(char) *path = text_replace(request->path, "/status", "");
    if (!api_get(path))
        return refuse(404, "NotFound", "it is not found");
    if (streq(method, "PUT"))
        return update(path, json_deep_copy(request->body));
    if (streq(method, "PATCH"))
        return patch(path, request->body);
    if (streq(method, "DELETE"))
        return delete (path, json_text_at(request->body, "preconditions.uid"));
    return (Reply){200, json_incref(json_object_get(objects, path))};
}

char *api_add(json_t *owned)
{
    AUTO(json_t) *object = owned;
    AUTO(char) *plural = format("%ss", json_text_at(object, "kind"));
    for (char *letter = plural; *letter; letter++)
        *letter = (char)tolower(*letter);

    Resource resource = {.api_version = json_text_at(object, "apiVersion"), .plural = plural};
    char *path = ref_path(ref_to(&resource, object));
    json_decref(store_new(path, object).body);
    return path;
}

void api_add_secret(const char *name, json_t *owned_data)
{
    AUTO(json_t) *data = owned_data;
    json_t *secret = object_make((Ref){&SECRET, "shop", name}), *value;
    const char *key;
    json_object_foreach(data, key, value)
        secret_set(secret, key, json_text(value));
    free(api_add(secret));
}

void api_edit(const char *path, json_t *owned_patch)
{
    AUTO(json_t) *body = owned_patch;
    if (api_get(path))
        json_decref(patch(path, body).body);
}

void api_delete(const char *path)
{
    if (api_get(path))
        json_decref(delete (path, "").body);
}

void api_tick(void)
{
    AUTO(json_t) *all = json_copy(objects);
    const char *path;
    json_t *object;
    json_object_foreach(all, path, object) {
        if (*namespace_of(object) && is_deleting(namespace_named(namespace_of(object)))) {
            api_delete(path);
        } else if (streq(json_text_at(object, "kind"), "Namespace") && is_deleting(object) &&
                   !has_contents(object)) {
            AUTO(json_t) *draft = draft_of(object);
            json_decref(store(path, draft, 200).body);
        }
    }
}

json_t *api_back_up(void)
{
    return json_copy(objects);
}

void api_restore(json_t *owned_backup, bool keeps_sandboxes)
{
    AUTO(json_t) *backup = owned_backup;
    AUTO(json_t) *before = objects;
    objects = json_object();

    const char *path;
    json_t *object;
    json_object_foreach(before, path, object)
        if (*label_of(object, OPERATION_LABEL) ? keeps_sandboxes : !*namespace_of(object))
            json_object_set(objects, path, object);
    json_object_foreach(backup, path, object)
        if (*namespace_of(object) && !*label_of(object, OPERATION_LABEL)) {
            AUTO(json_t) *draft = draft_of(object);
            json_put(draft, "status", NULL);
            json_put(draft, "metadata.uid", NULL);
            json_decref(store_new(path, draft).body);
        }
}

void api_open(void)
{
    static const char *const namespaces[] = {"kube-system", "shop", OPERATOR_NAMESPACE};
    objects = json_object();
    for (size_t i = 0; i < COUNT(namespaces); i++)
        free(api_add(object_make((Ref){&NAMESPACE, NULL, namespaces[i]})));
}

void api_close(void)
{
    json_decref(TAKE(objects));
}
