#include "base/text.h"
#include "cli/run.h"
#include "reconcilers/salt/salt.h"

static int install(const Operator *op, UNUSED Error *error)
{
    if (list_contains(op->controllers, "salt"))
        salt_install(op->manager);
    return 0;
}

const Part SALT_PART = {.install = install};
