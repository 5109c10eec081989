#include "reconcilers/services/services.h"

#include "base/text.h"
#include "controller/operation/inbox.h"
#include "reconcilers/services/binding/binding.h"
#include "reconcilers/services/catalog/catalog.h"
#include "reconcilers/services/drivers/bundle/driver.h"
#include "reconcilers/services/flight.h"
#include "reconcilers/services/identity.h"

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

static void services_free(void *data)
{
    Services *services = data;
    flights_free(services->flights);
    inbox_free(services->steps);
    free(services);
}

static void forget_instance(void *data, const char *key)
{
    const Services *services = data;
    flight_free(flights_take(services->flights, &SERVICE_INSTANCE, key));
}

static void forget_binding(void *data, const char *key)
{
    const Services *services = data;
    flight_free(flights_take(services->flights, &SERVICE_BINDING, key));
}

static void install_instances(Manager *manager, Services *services)
{
    Controller *instances =
        manager_control(manager, &(ControllerSpec){"serviceinstance", &SERVICE_INSTANCE,
                                                   instance_reconcile, forget_instance, services});
    Controller *bindings =
        manager_control(manager, &(ControllerSpec){"servicebinding", &SERVICE_BINDING,
                                                   binding_reconcile, forget_binding, services});
    identities_install(manager);
    bindings_install(manager, instances, bindings);
    pods_install(manager, services);
}

void services_install(Manager *manager, const ServicesOptions *options)
{
    if (!options->catalog && !options->instances)
        return;
    Services *services = NEW(Services, *options, manager, flights_new(), inbox_new());
    manager_on_exit(manager, services_free, services);

    catalog_install(manager, services);
    if (options->instances)
        install_instances(manager, services);
}
