#include "reconcilers/services/catalog/catalog.h"

#include "reconcilers/services/catalog/offering.h"

const Resource SERVICE_BUNDLE = {LASTOP_API, "ServiceBundle", "servicebundles", true};
const Resource SERVICE_OFFERING = {LASTOP_API, "ServiceOffering", "serviceofferings", true};

void catalog_install(Manager *manager, Services *services)
{
    manager_watch(manager, &(Watch){&SERVICE_BUNDLE});
    cache_add_index(manager_watch(manager, &(Watch){&SERVICE_OFFERING}), &BY_CATALOG_NAME);
    if (!services->options.catalog)
        return;

    cache_add_index(manager_watch(manager, &(Watch){&SERVICE_INSTANCE}), &BY_OFFERING);
    manager_control(manager, &(ControllerSpec){"servicebundle", &SERVICE_BUNDLE, bundle_reconcile,
                                               .data = services});
    manager_control(manager, &(ControllerSpec){"serviceoffering", &SERVICE_OFFERING,
                                               offering_reconcile, .data = services});
}
