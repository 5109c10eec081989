#include "reconcilers/services/binding/parent.h"

#include "reconcilers/services/order.h"

const char *parent_name(const Reconcile *r)
{
    return json_text_at(r->spec, "instanceRef.name");
}

json_t *parent_get(Reconcile *r)
{
    return reconcile_get(r, (Ref){&SERVICE_INSTANCE, r->namespace, parent_name(r)});
}

int parent_read(Reconcile *r, const Record *own, const json_t *instance, Record *into)
{
    if (instance && record_read(r->manager, &SERVICE_INSTANCE, instance, into, &r->error) < 0)
        return fail_within(&r->error, "ServiceInstance %s", parent_name(r));

    const json_t *bound = json_at(own->data, "instance.id");
    bool holds_any = json_at(own->data, "applied") || json_at(own->data, "pending");
    if (holds_any && !json_equal(bound, json_at(into->data, "applied.id")))
        record_done(into);
    return 0;
}

int parent_copy_resolved(Reconcile *r, Record *record, const json_t *instance)
{
    AUTO(Record) theirs = {0};
    if (parent_read(r, record, instance, &theirs) < 0)
        return -1;
    bool found = json_at(theirs.data, "applied");
    if (found)
        json_put(record->data, "instance", record_resolved_instance(&theirs, "applied"));

    json_t *resolved = json_at(record->data, "instance");
    return resolved && order_refresh(r, resolved) < 0 ? -1 : found;
}
