#include "reconcilers/services/services.h"

#include "controller/operation/inbox.h"
#include "reconcilers/services/binding/binding.h"
#include "reconcilers/services/catalog/catalog.h"
#include "reconcilers/services/drivers/bundle/driver.h"
#include "reconcilers/services/drivers/bundle/janitor.h"
#include "reconcilers/services/identity.h"
#include "reconcilers/services/instance/instance.h"

static void services_free(void *data)
{
    Services *services = data;
    inbox_free(services->steps);
    free(services);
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

    catalog_install(manager, services);
    if (options->instances)
        install_instances(manager, services);
}
