#include "reconcilers/salt/salt.h"

#include "reconcilers/salt/client/links.h"
#include "reconcilers/salt/family.h"

static void salt_free(void *data)
{
    Salt *salt = data;
    links_free(salt->links); /* first, since its streams feed the tracker */
    tracker_free(salt->tracker);
    free(salt);
}

void salt_install(Manager *manager)
{
    Salt *salt = NEW(Salt, links_new(), tracker_new());
    manager_on_exit(manager, salt_free, salt);

    salt_masters_install(manager, salt);
    salt_orchestrations_install(manager, salt);
    salt_clusters_install(manager);
    salt_actions_install(manager, salt);
}
