#include "reconcilers/osm/workspace/workspace.h"

#include <ctype.h>

#include "base/text.h"
#include "reconcilers/osm/sync/safeguard.h"
#include "watch/source/git_checkout.h"

#define CONNECTION_FILE_MAX MIB
#define READABLE_MAX 111

void workspace_done(Workspace *w)
{
    if (w->nbi)
        nbi_logout(w->nbi);
    sync_free(w->sync);
    nbi_unref(w->nbi);
    http_free(w->http);
    repository_free(w->repository);
    tree_free(w->tree);
    json_decref(w->variables);
    json_decref(w->take_over_from);
    json_decref(w->recreate);
    free(w->source);
    free(w->mark);
}

int workspace_read(Workspace *w, const Stop *stop, Error *error)
{
    if (tree_open(w->directory, stop, &w->tree, error) < 0)
        return -1;
    w->http = http_new(stop);
    w->repository = repository_read(w->tree, &(ReadOptions){w->path, w->target_dir, w->variables});

    if (stop_requested(stop))
        return fail(error, ERROR_CANCELLED, "interrupted");
    if (tree_changed(w->tree))
        return fail(error, ERROR_CONFLICT, "%s changed while it was read", w->directory);
    return 0;
}

/* OSM refuses quotes in a description, and splits a query's value at commas. A name that has to be
 * changed or cut gets a hash, so that two such names still differ. */
static char *make_mark(const char *name)
{
    char *mark = xstrndup(name, MIN(strlen(name), (size_t)READABLE_MAX));
    for (char *c = mark; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("._/:-", *c))
            *c = '-';
    if (!streq(mark, name))
        replace_string(&mark, format("%s-%.16s", mark, digest_of(DIGEST_SHA256, name).hex));
    return mark;
}

/* Sets `source` and `mark`, unless they are set. */
static void identify(Workspace *w)
{
    if (w->mark)
        return;
    Error error;
    AUTO(char) *given = path_join(tree_location(w->tree), text_or(w->path, ""));
    AUTO(char) *root = realpath(given, NULL) ?: xstrdup(given);
    AUTO(char) *top = path_find_upwards(root, ".git");
    AUTO(char) *remote = NULL;
    if (top && git_checkout_remote(top, http_stop(w->http), &remote, &error) < 0 &&
        is_empty(w->owner))
        w->tell(LOG_LEVEL_WARN, "the owner is " OWNER_ANONYMOUS ": %s", error.message);

    const char *place = path_below(root, top ?: tree_location(w->tree)) ?: "";
    w->source = format("%s//%s", text_or(remote, ""), place);
    w->mark = is_empty(w->owner) && remote ? make_mark(*place ? w->source : remote)
                                           : xstrdup(text_or(w->owner, OWNER_ANONYMOUS));
}

/* Sites that share a checkout and differ only by flags share its mark too. */
bool workspace_has_unique_mark(Workspace *w)
{
    identify(w);
    bool varies = !is_empty(w->target_dir) || json_object_size(w->variables);
    return !(is_empty(w->owner) && varies) && !streq(w->mark, OWNER_ANONYMOUS);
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

int workspace_connect(Workspace *w, Error *error)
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
    identify(w);
    if (!w->repository->unreadable)
        w->scope = safeguard_scope(w->source, &w->repository->config);
    SyncOptions options = {
        {w->mark, w->take_over_from, .is_cli = true, .was_anonymous = is_empty(w->owner)},
        .scope = w->scope.hex};
    return sync_plan(w->repository, w->nbi, &options, &w->sync, error);
}
