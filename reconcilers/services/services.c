#include "reconcilers/services/services.h"

#include "controller/operation/inbox.h"
#include "reconcilers/services/catalog/offering.h"
#include "reconcilers/services/catalog/source.h"
#include "reconcilers/services/drivers/bundle/driver.h"
#include "reconcilers/services/identity.h"

static void services_free(void *data)
{
    Services *services = data;
    inbox_free(services->steps);
    free(services);
}

static void install_catalog(Manager *manager, const Services *services)
{
    cache_add_index(manager_cache(manager, &SERVICE_OFFERING), &BY_SOURCE);
    cache_add_index(manager_watch(manager, &SERVICE_INSTANCE), &BY_OFFERING);
    source_control(services, (ControllerSpec){"servicebundle", &SERVICE_BUNDLE, bundle_reconcile});
    source_control(services,
                   (ControllerSpec){"servicebroker", &SERVICE_BROKER, service_broker_reconcile});
    in_use_track(manager, &BROKER_USES_SECRET);
    manager_control(manager,
                    &(ControllerSpec){"serviceoffering", &SERVICE_OFFERING, offering_reconcile});
}

static void install_instances(Manager *manager, Services *services)
{
    Controller *instances =
        manager_control(manager, &(ControllerSpec){"serviceinstance", &SERVICE_INSTANCE,
                                                   instance_reconcile, .data = services});
    Controller *bindings =
        manager_control(manager, &(ControllerSpec){"servicebinding", &SERVICE_BINDING,
                                                   binding_reconcile, .data = services});
    identities_install(manager);
    bindings_install(manager, instances, bindings);
    pods_install(manager, services);
    janitor_install(manager);
}

void services_install(Manager *manager, const ServicesOptions *options)
{
    if (!options->catalog && !options->instances)
        return;
    Services *services = NEW(Services, *options, manager, inbox_new());
    manager_on_exit(manager, services_free, services);

    manager_watch(manager, &SERVICE_BROKER);
    manager_watch(manager, &SERVICE_BUNDLE);
    cache_add_index(manager_watch(manager, &SERVICE_OFFERING), &BY_CATALOG_NAME);
    if (options->catalog)
        install_catalog(manager, services);
    if (options->instances)
        install_instances(manager, services);
}
