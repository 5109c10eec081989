#include "base/text.h"
#include "cli/run.h"
#include "reconcilers/osm/osm.h"

static Values source_roots;
static SourceRoots roots;

static const Flag flags[] = {
    {"source-root", "NAMESPACE=DIR",
     "Lets the OsmRepositories of a namespace read below a directory; repeats",
     .values = &source_roots},
    {0},
};

static int check(void)
{
    Error error;
    for (size_t i = 0; i < source_roots.count; i++)
        if (source_roots_add(&roots, source_roots.items[i], &error) < 0)
            return command_misused(RUN_PATH, "--source-root: %s", error.message);
    return EXIT_SUCCESS;
}

static int install(const Operator *op, UNUSED Error *error)
{
    if (list_contains(op->controllers, "osm"))
        osm_install(op->manager, &roots);
    return 0;
}

const Part OSM_PART = {flags, check, install};
