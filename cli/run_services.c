#include "cli/run_services.h"

#include "base/text.h"
#include "cli/run.h"
#include "reconcilers/services/services.h"

static ServicesOptions options = {.bundle_roles = "edit", .broker_namespace = ""};

static const Flag flags[] = {
    {"bundle-roles", "LIST", "The ClusterRoles that a bundle may ask for",
     .text = &options.bundle_roles},
    {"broker-namespace", "NAME", "Where the broker API keeps its instances and bindings",
     .text = &options.broker_namespace},
    {0},
};

const char *run_broker_namespace(void)
{
    return options.broker_namespace;
}

static int install(const Operator *op, UNUSED Error *error)
{
    options.catalog = list_contains(op->controllers, "catalog");
    options.instances = list_contains(op->controllers, "services");
    services_install(op->manager, &options);
    return 0;
}

const Part SERVICES_PART = {flags, .install = install};
