#include "reconcilers/services/record.h"

#include "base/text.h"
#include "controller/runtime/finalizer.h"
#include "controller/runtime/names.h"
#include "controller/runtime/secret.h"
#include "reconcilers/services/drivers/backends.h"
#include "reconcilers/services/masking.h"

#define RECORD_VERSION 1
/* Of a record with an exact number, which a release that knows only version 1 would misread. */
#define RECORD_VERSION_EXACT 2
#define RECORD_KEY "record"
#define RECORD_TYPE "lastop.dev/record"

void record_done(Record *record)
{
    json_decref(record->data);
    json_decref(record->secret);
    *record = (Record){0};
}

static int check_backends(const Resource *resource, const json_t *data, Error *error)
{
    static const char *const of_instance[] = {"applied", "pending", NULL};
    static const char *const of_binding[] = {"instance", NULL};
    for (const char *const *member = resource == &SERVICE_BINDING ? of_binding : of_instance;
         *member; member++)
        if (json_at(data, *member) && !backend_of(json_at(data, *member)))
            return fail(error, ERROR_INVALID, "this release has no back end \"%s\"",
                        json_text_at(json_at(data, *member), "backend"));
    return 0;
}

static int check_operation(const Resource *resource, const json_t *data, Error *error)
{
    const json_t *operation = json_at(data, "operation");
    const char *type = json_text_at(operation, "type");
    const char *subject = json_text_at(operation, "subject");
    bool has_ended = json_at(operation, "result") && !json_bool_at(operation, "mitigating");
    Action action;
    if (operation && !action_of(resource, type, &action))
        return fail(error, ERROR_INVALID, "this release has no operation \"%s\" for a %s", type,
                    resource->kind);
    if (operation && !has_ended &&
        (!list_contains("applied,pending,retired", subject) || !json_at(data, subject)))
        return fail(error, ERROR_INVALID, "its %s is of \"%s\", which this release cannot find",
                    type, subject);
    return 0;
}

static int decode(Record *record, const Resource *resource, const char *owner, Error *error)
{
    AUTO(json_t) *fields = secret_data(record->secret);
    const char *text = json_text_at(fields, RECORD_KEY), *name = name_of(record->secret);
    json_put(record->secret, "data", NULL);
    if (json_parse(text, strlen(text), &record->data, error) < 0)
        return fail_within(error, "the record in the operator's Secret %s", name);
    int64_t version = json_int_at(record->data, "version");
    if (version != RECORD_VERSION && version != RECORD_VERSION_EXACT)
        return fail(error, ERROR_INVALID,
                    "the record in the operator's Secret %s is from a later release", name);

    /* Anyone can write the annotation, and copying a manifest copies it. */
    if (!streq(json_text_at(record->data, "owner"), owner))
        return fail(error, ERROR_INVALID,
                    "the annotation " ID_ANNOTATION " is another resource's; remove it");
    if (check_operation(resource, record->data, error) < 0 ||
        check_backends(resource, record->data, error) < 0)
        return fail_within(error, "the record in the operator's Secret %s", name);
    return 0;
}

static int fetch(Manager *manager, const Resource *resource, const json_t *object, const char *id,
                 Record *record, Error *error)
{
    AUTO(char) *owner = format("%s/%s/%s", resource->kind, namespace_of(object), name_of(object));
    AUTO(char) *name = format("record-%s", id);
    Ref ref = {&SECRET, manager->options.namespace, name};
    if (*id && kube_find(manager->kube, ref, &record->secret, error) < 0)
        return fail_within(error, "cannot read the record");
    if (record->secret)
        return decode(record, resource, owner, error);
    record->data = json_pack("{si ss}", "version", RECORD_VERSION, "owner", owner);
    return 0;
}

int record_read(Manager *manager, const Resource *resource, const json_t *object, Record *record,
                Error *error)
{
    return fetch(manager, resource, object, json_text_at(object, "status.id"), record, error);
}

int record_load(Reconcile *r, Record *record)
{
    return fetch(r->manager, r->resource, r->object, finalizer_id(r), record, &r->error);
}

static json_t *new_secret(const Reconcile *r, const Record *record)
{
    AUTO(char) *name = format("record-%s", finalizer_id(r));
    json_t *secret = object_make((Ref){&SECRET, r->manager->options.namespace, name});
    json_put_text(secret, "type", RECORD_TYPE);
    set_label(secret, MANAGED_BY_LABEL, MANAGED_BY);
    set_annotation(secret, "lastop.dev/owner", json_text_at(record->data, "owner"));
    return secret;
}

static char *encode(json_t *data)
{
    json_put(data, "version", json_integer(RECORD_VERSION));
    AUTO(char) *text = json_print(data);
    if (!strstr(text, "{\"" JSON_EXACT_KEY "\":"))
        return TAKE(text);
    json_put(data, "version", json_integer(RECORD_VERSION_EXACT));
    return json_print(data);
}

int record_save(Reconcile *r, Record *record)
{
    AUTO(char) *text = encode(record->data);
    AUTO(json_t) *secret = json_deep_copy(record->secret) ?: new_secret(r, record);
    secret_set(secret, RECORD_KEY, text);

    json_t *stored = NULL;
    int result = record->secret ? kube_update(r->kube, &SECRET, secret, &stored, &r->error)
                                : kube_create(r->kube, &SECRET, secret, &stored, &r->error);
    if (result < 0) {
        if (r->error.code == ERROR_EXISTS)
            r->error.code = ERROR_CONFLICT;
        return fail_within(&r->error, "cannot write the record");
    }
    json_put(stored, "data", NULL);
    json_decref(record->secret);
    record->secret = stored;
    return 0;
}

int record_delete(Reconcile *r, const Record *record)
{
    const json_t *secret = record->secret;
    if (secret && kube_delete(r->kube, ref_to(&SECRET, secret), uid_of(secret), &r->error) < 0)
        return fail_within(&r->error, "cannot delete the record");
    return 0;
}

void record_move(Record *record, const char *from, const char *to)
{
    json_put(record->data, to, json_incref(json_at(record->data, from)));
    json_put(record->data, from, NULL);
}

void record_retire(Record *record)
{
    json_t *retired = json_at(record->data, "retired");
    if (retired) {
        /* These can be large, and an unbind needs none of them. */
        json_put(retired, "given", NULL);
        json_put(retired, "parameters", NULL);
        json_put(retired, "request", NULL);
        json_array_append(json_ensure_array(record->data, "overdue"), retired);
    }
    record_move(record, "applied", "retired");
}

void record_drop(Record *record, const char *member)
{
    json_t *overdue = json_at(record->data, "overdue");
    size_t count = streq(member, "retired") ? json_array_size(overdue) : 0;
    json_put(record->data, member, count ? json_incref(json_array_get(overdue, count - 1)) : NULL);
    if (count)
        json_array_remove(overdue, count - 1);
}

void record_add_state(Record *record, json_t *state)
{
    if (state && json_object_update(json_at(record->data, "state"), state) < 0)
        json_put(record->data, "state", json_deep_copy(state));
}

json_t *record_resolved_instance(const Record *record, const char *member)
{
    json_t *resolved = json_copy(json_at(record->data, member));
    json_put(resolved, "state", json_incref(json_at(record->data, "state")));
    return resolved;
}

Digest record_digest_given(const json_t *resolved)
{
    AUTO(char) *text = json_print(json_at(resolved, "given"));
    return digest_of(DIGEST_SHA256, text);
}

json_t *record_secrets(const Record *record)
{
    static const char *const members[] = {"applied", "pending", "retired", "instance"};
    json_t *secrets = json_array();
    for (size_t i = 0; i < COUNT(members); i++)
        secrets_add_resolved(secrets, json_at(record->data, members[i]));
    JSON_EACH(resolved, json_at(record->data, "overdue"))
        secrets_add_resolved(secrets, resolved);
    return secrets;
}
