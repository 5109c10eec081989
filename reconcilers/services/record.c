#include "reconcilers/services/record.h"

#include "base/text.h"
#include "controller/finalizer.h"
#include "controller/names.h"
#include "controller/secret.h"

#define RECORD_VERSION 1
#define RECORD_KEY "record"
#define RECORD_TYPE "lastop.dev/record"

void record_done(Record *record)
{
    json_decref(record->data);
    json_decref(record->secret);
    *record = (Record){0};
}

char *record_owner(const Reconcile *r)
{
    return format("%s/%s", r->resource->kind, r->key);
}

static char *record_name(const Reconcile *r)
{
    return format("record-%s", finalizer_id(r));
}

static int decode(Reconcile *r, Record *record)
{
    AUTO(json_t) *fields = secret_data(record->secret);
    const char *text = json_text_at(fields, RECORD_KEY), *name = name_of(record->secret);
    if (json_parse(text, strlen(text), &record->data, &r->error) < 0)
        return fail_within(&r->error, "the record in the operator's Secret %s", name);
    if (json_int_at(record->data, "version") != RECORD_VERSION)
        return fail(&r->error, ERROR_INVALID,
                    "the record in the operator's Secret %s is from a later release", name);

    /* Anyone can write the annotation, and copying a manifest copies it. */
    AUTO(char) *owner = record_owner(r);
    if (!streq(json_text_at(record->data, "owner"), owner))
        return fail(&r->error, ERROR_INVALID,
                    "the annotation " ID_ANNOTATION " is another resource's; remove it");
    return 0;
}

int record_load(Reconcile *r, Record *record)
{
    AUTO(char) *name = record_name(r);
    Ref ref = {&SECRET, manager_namespace(r->manager), name};
    if (*finalizer_id(r) && kube_find(r->kube, ref, &record->secret, &r->error) < 0)
        return fail_within(&r->error, "cannot read the record");
    if (record->secret)
        return decode(r, record);
    record->data = json_object();
    return 0;
}

int record_save(Reconcile *r, Record *record)
{
    AUTO(char) *owner = record_owner(r);
    AUTO(char) *name = record_name(r);
    json_put(record->data, "version", json_integer(RECORD_VERSION));
    json_put_text(record->data, "owner", owner);

    AUTO(char) *text = json_print(record->data);
    AUTO(json_t) *secret = record->secret
                               ? json_deep_copy(record->secret)
                               : object_make((Ref){&SECRET, manager_namespace(r->manager), name});
    json_put_text(secret, "type", RECORD_TYPE);
    set_label(secret, MANAGED_BY_LABEL, MANAGED_BY);
    set_annotation(secret, "lastop.dev/owner", owner);
    secret_set(secret, RECORD_KEY, text);

    json_t *stored = NULL;
    if ((record->secret ? kube_update : kube_create)(r->kube, &SECRET, secret, &stored, &r->error) <
        0) {
        if (r->error.code == ERROR_EXISTS)
            r->error.code = ERROR_CONFLICT;
        return fail_within(&r->error, "cannot write the record");
    }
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
