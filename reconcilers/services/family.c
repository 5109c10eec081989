#include "reconcilers/services/family.h"

#include "base/text.h"

int services_check_role(const Services *services, const char *role, Error *error)
{
    if (list_contains(services->options.bundle_roles, role))
        return 0;
    return fail(error, ERROR_INVALID,
                "clusterRole \"%s\" is not one of the operator's --bundle-roles (%s)", role,
                services->options.bundle_roles);
}

Usec recheck_soon(const Reconcile *r)
{
    Usec created = json_time_at(r->object, "metadata.creationTimestamp", 0);
    return MIN(MAX((clock_wall() - created) / 4, SECONDS), RECHECK);
}

char *spec_version_of(const json_t *object)
{
    return format("%s/%lld", uid_of(object), (long long)json_int_at(object, "metadata.generation"));
}
