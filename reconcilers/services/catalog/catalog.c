#include "reconcilers/services/catalog/catalog.h"

#include "reconcilers/services/catalog/offering.h"
#include "reconcilers/services/catalog/source.h"

static void control_source(Manager *manager, const Services *services, ControllerSpec spec)
{
    spec.data = sources_new(services);
    spec.forget = sources_forget;
    manager_on_exit(manager, sources_free, spec.data);
    manager_control(manager, &spec);
}

void catalog_install(Manager *manager, Services *services)
{
    manager_watch(manager, &SERVICE_BROKER);
    manager_watch(manager, &SERVICE_BUNDLE);
    Cache *offerings = manager_watch(manager, &SERVICE_OFFERING);
    cache_add_index(offerings, &BY_CATALOG_NAME);
    if (!services->options.catalog)
        return;

    cache_add_index(offerings, &BY_SOURCE);
    cache_add_index(manager_watch(manager, &SERVICE_INSTANCE), &BY_OFFERING);
    control_source(manager, services,
                   (ControllerSpec){"servicebundle", &SERVICE_BUNDLE, bundle_reconcile});
    control_source(manager, services,
                   (ControllerSpec){"servicebroker", &SERVICE_BROKER, service_broker_reconcile});
    in_use_track(manager, &BROKER_USES_SECRET);
    manager_control(manager,
                    &(ControllerSpec){"serviceoffering", &SERVICE_OFFERING, offering_reconcile});
}
