#include "reconcilers/osm/osm.h"

#include "reconcilers/osm/family.h"

static void on_source_change(void *data, const char *key)
{
    controller_wake(((OsmFamily *)data)->repositories, key);
}

static void forget_repository(void *data, const char *key)
{
    notifier_forget(((OsmFamily *)data)->notifier, key);
    fetcher_forget(((OsmFamily *)data)->fetcher, key);
}

static void family_free(void *data)
{
    OsmFamily *family = data;
    notifier_free(family->notifier);
    fetcher_free(family->fetcher);
    sessions_done(&family->sessions);
    json_decref(family->locked_names);
    free(family);
}

void osm_install(Manager *manager, const SourceRoots *roots)
{
    OsmFamily *family =
        NEW(OsmFamily, roots, {MUTEX_INIT}, .mutex = MUTEX_INIT, .locked_names = json_object());
    family->notifier = notifier_new(on_source_change, family);
    family->fetcher = fetcher_new();
    family->repositories = manager_control(
        manager, &(ControllerSpec){"osmrepository", &OSM_REPOSITORY, osmrepository_reconcile,
                                   forget_repository, family});
    manager_control(manager, &(ControllerSpec){"osmnetworkservice", &OSM_NETWORK_SERVICE,
                                               osmnetworkservice_reconcile, .data = family});

    Cache *packages = manager_watch(manager, &OSM_PACKAGE);
    Cache *services = manager_watch(manager, &OSM_NETWORK_SERVICE);
    cache_add_index(packages, &BY_OWNER);
    cache_add_index(packages, &BY_PACKAGE_ID);
    cache_add_index(services, &BY_OWNER);
    cache_add_index(services, &BY_OSM_INSTANCE);
    cache_add_index(services, &BY_NS_NAME);
    in_use_track(manager, &REPOSITORY_CONNECTION);
    in_use_track(manager, &NETWORK_SERVICE_CONNECTION);
    manager_on_exit(manager, family_free, family);
}
