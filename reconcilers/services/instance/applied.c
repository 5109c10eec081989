#include "reconcilers/services/instance/applied.h"

#include "reconcilers/services/family.h"
#include "reconcilers/services/record.h"

static int read_terms(Manager *manager, const Resource *resource, const json_t *object,
                      json_t **ret, Error *error)
{
    AUTO(Record) record = {0};
    if (record_read(manager, resource, object, &record, error) < 0)
        return -1;
    if (!json_at(record.data, "applied"))
        return fail(error, ERROR_NOT_FOUND, "nothing has been applied to %s", name_of(object));
    *ret = json_incref(json_at(record.data, "applied"));
    return 0;
}

static json_t *object_at(const json_t *terms, const char *path)
{
    return json_incref(json_at(terms, path)) ?: json_object();
}

int applied_to_instance(Manager *manager, const json_t *instance, json_t **ret, Error *error)
{
    AUTO(json_t) *terms = NULL;
    if (read_terms(manager, &SERVICE_INSTANCE, instance, &terms, error) < 0)
        return -1;
    *ret = json_pack("{so so ss}", "plan", object_at(terms, "plan"), "parameters",
                     object_at(terms, "given"), "upgradeRequest",
                     json_text_at(terms, "upgradeRequest"));
    return 0;
}

int applied_to_binding(Manager *manager, const json_t *binding, json_t **ret, Error *error)
{
    AUTO(json_t) *terms = NULL;
    if (read_terms(manager, &SERVICE_BINDING, binding, &terms, error) < 0)
        return -1;
    *ret = json_pack("{so so}", "parameters", object_at(terms, "given"), "credentials",
                     object_at(terms, "credentials"));
    return 0;
}
