#include <stdio.h>

#include "cli/osm.h"

static void print_failure(const SyncItem *item)
{
    fflush(stdout);
    fprintf(stderr, "error: %s %s: %s\n", package_kind_name(item->package->kind), item->package->id,
            item->message);
}

static void print_change(void *data, const SyncItem *item)
{
    const Sync *sync = data;
    if (item->state == ITEM_WRITTEN)
        printf("%s %s %s (%zu of %zu)\n", item->message, package_kind_name(item->package->kind),
               item->package->id, sync->finished, sync->planned);
    else if (item->state != ITEM_UPLOADING)
        print_failure(item);
    fflush(stdout);
}

/* Those with a problem in their files have been printed with the other problems. */
static void print_planned_failures(const Sync *sync)
{
    for (size_t i = 0; i < sync->count; i++) {
        const SyncItem *item = &sync->items[i];
        if (item->state != ITEM_PENDING && item->state != ITEM_IN_SYNC && !item->package->problem)
            print_failure(item);
    }
}

static int run(Sync *sync)
{
    print_planned_failures(sync);
    sync->options.on_change = print_change;
    sync->options.data = sync;
    sync_run(sync);

    size_t written = sync_count(sync, ITEM_WRITTEN), unchanged = sync_count(sync, ITEM_IN_SYNC);
    size_t failed = sync->count - written - unchanged;
    printf("%zu uploaded, %zu unchanged, %zu failed\n", written, unchanged, failed);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

int command_osm_apply(int argc, char **argv)
{
    AUTO(Workspace) w = {.owner = OSM_DEFAULT_OWNER};
    const Flag flags[] = {
        {"connection", "FILE",
         "Names the OSM and its login, in place of the config's connectionFile",
         .text = &w.connection_file},
        {"owner", "NAME", "The mark of this repository's packages in OSM", .text = &w.owner},
        {"path", "DIR", "Where in the source the config file is", .text = &w.path},
        {0},
    };
    Usage usage = {"lastop osm apply", "Upload what has changed in a repository's packages to OSM.",
                   "DIR", &w.directory, flags};
    int status;
    if (!command_parse(&usage, argc, argv, &status))
        return status;

    Error error;
    if (workspace_read(&w, &error) < 0)
        return command_failed(&error);
    print_problems(&w.repository->problems);
    if (w.repository->unreadable)
        return EXIT_FAILURE;
    if (workspace_plan(&w, &error) < 0 || sync_spool(w.sync, &error) < 0)
        return command_failed(&error);
    return run(w.sync);
}
