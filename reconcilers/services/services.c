#include "reconcilers/services/services.h"

#include "base/text.h"
#include "reconcilers/services/catalog/catalog.h"
#include "reconcilers/services/run.h"
#include "reconcilers/services/sandbox.h"

const Resource SERVICE_BINDING = {LASTOP_API, "ServiceBinding", "servicebindings"};
const Resource SERVICE_INSTANCE = {LASTOP_API, "ServiceInstance", "serviceinstances"};

int services_check_role(const Services *services, const char *role, Error *error)
{
    if (list_contains(services->options.bundle_roles, role))
        return 0;
    return fail(error, ERROR_INVALID,
                "clusterRole \"%s\" is not one of the operator's --bundle-roles (%s)", role,
                services->options.bundle_roles);
}

static void services_free(void *data)
{
    Services *services = data;
    runs_free(services->runs);
    free(services);
}

static void install_instances(Manager *manager, Services *services)
{
    services->runs =
        runs_new(manager, manager_watch(manager, &(Watch){&POD, NULL, OPERATION_LABEL}));
    manager_watch(manager, &(Watch){&SANDBOX, NULL, OPERATION_LABEL, .metadata_only = true});
    manager_control(manager, &(ControllerSpec){"serviceinstance", &SERVICE_INSTANCE,
                                               instance_reconcile, .data = services});
    manager_control(manager, &(ControllerSpec){"sandbox", &SANDBOX, janitor_reconcile,
                                               .data = services, .has_no_status = true});
}

void services_install(Manager *manager, const ServicesOptions *options)
{
    if (!options->catalog && !options->instances)
        return;
    Services *services = NEW(Services, *options);
    manager_on_exit(manager, services_free, services);

    catalog_install(manager, services);
    if (options->instances)
        install_instances(manager, services);
}
