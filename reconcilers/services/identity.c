#include "reconcilers/services/identity.h"

#include "base/random.h"
#include "base/text.h"
#include "controller/runtime/finalizer.h"

/* This is known from its creation, so two resources that appear together see each other's. */
static char *first_id_in(Span object)
{
    Span metadata = scan_member(object, "metadata");
    Span id = scan_path(object, "spec.externalID");
    id = id.size > 0 ? id : scan_path(object, "status.id");
    id = id.size > 0 ? id : scan_member(scan_member(metadata, "annotations"), ID_ANNOTATION);
    return scan_string(id.size > 0 ? id : scan_member(metadata, "uid"));
}

static char *later_id_in(Span object)
{
    Span status = scan_member(object, "status"), id = scan_member(status, "providerID");
    AUTO(char) *first = first_id_in(object);
    AUTO(char) *later = scan_string(id.size > 0 ? id : scan_path(status, "credentials.id"));
    return xstrdup(streq(later, first) ? "" : later);
}

static const Index BY_ID[] = {
    {"first-id", first_id_in},
    {"later-id", later_id_in},
    {"retiring-id", .path = "status.credentials.retiringID"},
};

void identities_install(Manager *manager)
{
    for (size_t i = 0; i < COUNT(BY_ID); i++) {
        cache_add_index(manager_cache(manager, &SERVICE_INSTANCE), &BY_ID[i]);
        cache_add_index(manager_cache(manager, &SERVICE_BINDING), &BY_ID[i]);
    }
}

bool identity_is_inherited(const json_t *object)
{
    const json_t *status = json_at(object, "status");
    const char *id = annotation_of(object, ID_ANNOTATION);
    return text_is_uuid(id) && !streq(id, uid_of(object)) && !json_at(status, "id") &&
           !json_at(status, "lastOperation");
}

int identity_check_is_free(Reconcile *r, const Record *record)
{
    const char *id = json_text_at(r->spec, "externalID");
    if (!*id || record->secret)
        return 0;

    for (size_t i = 0; i < COUNT(BY_ID); i++) {
        AUTO(json_t) *holders = reconcile_select(r, r->resource, &BY_ID[i], id);
        JSON_EACH(holder, holders)
            if (!streq(uid_of(holder), uid_of(r->object)))
                return fail(&r->error, ERROR_INVALID, "another %s has the id %s", r->resource->kind,
                            id);
    }
    return 0;
}

void identity_assign(const Record *record, const json_t *spec, const char *own, bool of_bundle,
                     json_t *resolved)
{
    /* What may have had an effect is repeated under the same id, so that nothing is forgotten. */
    bool rotates = json_at(resolved, "predecessor");
    const json_t *earlier =
        json_at(record->data, "pending") ?: (rotates ? NULL : json_at(record->data, "applied"));

    /* Playbooks put ids in names and commands, and were promised UUIDs. */
    const char *external = json_text_at(spec, "externalID");
    bool adopts = *external && (!of_bundle || text_is_uuid(external));

    /* The broker API forbids using an id again, and a broker may remember a deleted one. */
    bool is_spent = !of_bundle && json_at(record->data, "operation");

    if (earlier) {
        json_put_text(resolved, "id", json_text_at(earlier, "id"));
        json_put(resolved, "adopted", json_incref(json_at(earlier, "adopted")));
    } else if (adopts && !rotates) {
        json_put_text(resolved, "id", external);
        json_put(resolved, "adopted", json_true());
    } else {
        json_put_text(resolved, "id", rotates || is_spent ? random_uuid().text : own);
    }
}
