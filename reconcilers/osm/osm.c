#include "reconcilers/osm/family.h"

const Resource OSM_REPOSITORY = {LASTOP_API, "OsmRepository", "osmrepositories"};
const Resource OSM_PACKAGE = {LASTOP_API, "OsmPackage", "osmpackages"};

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
    sessions_free(family->sessions);
    free(family);
}

void osm_install(Manager *manager, const SourceRoots *roots)
{
    OsmFamily *family = NEW(OsmFamily, roots, sessions_new());
    family->notifier = notifier_new(on_source_change, family);
    family->fetcher = fetcher_new();
    family->repositories = manager_control(
        manager, &(ControllerSpec){"osmrepository", &OSM_REPOSITORY, osmrepository_reconcile,
                                   forget_repository, family});
    cache_add_index(manager_watch(manager, &(Watch){&OSM_PACKAGE}), &BY_OWNER);
    manager_on_exit(manager, family_free, family);
}
