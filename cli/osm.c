#include "cli/osm.h"

#include <stdio.h>

#include "base/text.h"

#define CONNECTION_FILE_MAX MIB

int command_osm(int argc, char **argv)
{
    static const Command commands[] = {
        {"plan", "Show a repository's packages in order, its problems, and what would change",
         command_osm_plan},
        {"apply", "Sync a repository's packages with OSM once", command_osm_apply},
        {"pack", "Write one package's archive", command_osm_pack},
        {0},
    };
    return command_dispatch("lastop osm", commands, argc, argv);
}

void workspace_done(Workspace *w)
{
    if (w->nbi)
        nbi_logout(w->nbi);
    sync_free(w->sync);
    nbi_unref(w->nbi);
    http_free(w->http);
    repository_free(w->repository);
    tree_free(w->tree);
}

int workspace_read(Workspace *w, Error *error)
{
    const Stop *stop = command_stop_on_signals();
    if (tree_open(w->directory, stop, &w->tree, error) < 0)
        return -1;
    w->http = http_new(stop);
    w->repository = repository_read(w->tree, text_or(w->path, ""));

    if (stop_requested(stop))
        return fail(error, ERROR_CANCELLED, "interrupted");
    if (tree_changed(w->tree))
        return fail(error, ERROR_CONFLICT, "%s changed while it was read", w->directory);
    return 0;
}

static char *connection_path(const Workspace *w)
{
    const char *configured = w->repository->config.connection_file;
    if (w->connection_file)
        return xstrdup(w->connection_file);
    if (!configured || *configured == '/')
        return configured ? xstrdup(configured) : NULL;
    AUTO(char) *root = path_join(w->directory, text_or(w->path, ""));
    return path_join(root, configured);
}

int workspace_plan(Workspace *w, Error *error)
{
    AUTO(char) *path = connection_path(w);
    if (!path)
        return fail(error, ERROR_INVALID,
                    "no OSM to connect to: give --connection, or connectionFile in " CONFIG_NAME);

    AUTO(Buf) text = buf_make(CONNECTION_FILE_MAX);
    AUTO(OsmConnection) connection = {0};
    if (file_read(path, &text, error) < 0 ||
        osm_connection_parse(path, text.data, text.size, &connection, error) < 0)
        return -1;

    w->nbi = nbi_new(w->http, &connection);
    SyncOptions options = {.owner = text_or(w->owner, OSM_DEFAULT_OWNER)};
    return sync_plan(w->repository, w->nbi, &options, &w->sync, error);
}

void print_problems(const Problems *problems)
{
    fflush(stdout);
    for (size_t i = 0; i < problems->count; i++) {
        const Problem *problem = &problems->items[i];
        AUTO(char) *text = problem_text(problem);
        fprintf(stderr, "%s: %s\n", problem->severity == PROBLEM_ERROR ? "error" : "warning", text);
    }
}
