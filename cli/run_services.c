#include "base/text.h"
#include "cli/run.h"
#include "reconcilers/services/services.h"

static ServicesOptions options = {.bundle_roles = "edit"};

static const Flag flags[] = {
    {"bundle-roles", "LIST", "The ClusterRoles that a bundle may ask for",
     .text = &options.bundle_roles},
    {0},
};

static int install(const Operator *op, UNUSED Error *error)
{
    options.catalog = list_contains(op->controllers, "catalog");
    options.instances = list_contains(op->controllers, "services");
    services_install(op->manager, &options);
    return 0;
}

const Part SERVICES_PART = {flags, .install = install};
