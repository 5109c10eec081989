#include "reconcilers/services/instance/applied.h"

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

static json_t *object_at(const json_t *resolved, const char *path)
{
    return json_incref(json_at(resolved, path)) ?: json_object();
}

int applied_to_instance(Manager *manager, const json_t *instance, json_t **ret, Error *error)
{
    AUTO(json_t) *resolved = NULL;
    if (read_terms(manager, &SERVICE_INSTANCE, instance, &resolved, error) < 0)
        return -1;
    *ret = json_pack("{so so ss}", "plan", object_at(resolved, "plan"), "parameters",
                     object_at(resolved, "given"), "upgradeRequest",
                     json_text_at(resolved, "upgradeRequest"));
    return 0;
}

int applied_to_binding(Manager *manager, const json_t *binding, json_t **ret, Error *error)
{
    AUTO(json_t) *resolved = NULL;
    if (read_terms(manager, &SERVICE_BINDING, binding, &resolved, error) < 0)
        return -1;
    *ret = json_pack("{so so}", "parameters", object_at(resolved, "given"), "credentials",
                     object_at(resolved, "credentials"));
    return 0;
}
