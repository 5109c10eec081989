#include "reconcilers/osm/source.h"

void source_done(Source *source)
{
    free(source->revision);
    repository_free(source->repository);
    tree_free(source->tree);
}

static void read_repository(Source *source, const Reconcile *r)
{
    AUTO(json_t) *no_secrets = json_array();
    ReadOptions options = {json_text_at(r->spec, "path"), json_text_at(r->spec, "targetDir"),
                           json_at(r->spec, "variables"),
                           json_at(r->spec, "allowedSecrets") ?: no_secrets,
                           json_at(r->spec, "source.flux") != NULL};
    source->repository = repository_read(source->tree, &options);
}

/* git-sync deletes a worktree only after it has swapped the link, which tree_changed notices. So
 * a worktree that vanishes in mid-read is never taken for an empty one. */
static int read_directory(Source *source, Reconcile *r, const char *path)
{
    const OsmFamily *family = r->data;
    const Stop *stop = http_stop(r->http);
    const char *below = NULL;
    if (source_roots_open(family->roots, r->namespace, path, stop, &source->tree, &below,
                          &r->error) < 0)
        return -1;

    if (tree_enter(source->tree, below, &r->error) == 0)
        read_repository(source, r);
    notifier_follow(family->notifier, r->key, source->tree);

    if (stop_requested(stop))
        return fail(&r->error, ERROR_CANCELLED, "stopped while reading %s", path);
    if (tree_changed(source->tree))
        return fail(&r->error, ERROR_CONFLICT, "%s changed while it was read", path);
    if (!source->repository)
        return fail_within(&r->error, "%s", path);

    source->revision = directory_commit(source->tree)
                           ?: format("sha256:%s", repository_digest(source->repository).hex);
    return 0;
}

/* Files that the cache has lost must never be taken for files that left the repository. */
static int read_fetched(Source *source, Reconcile *r)
{
    const OsmFamily *family = r->data;
    const Stop *stop = http_stop(r->http);
    FetchedFiles files = fetcher_files(family->fetcher, r->key);
    notifier_forget(family->notifier, r->key);
    if (tree_open(files.directory, stop, &source->tree, &r->error) == 0)
        read_repository(source, r);

    if (stop_requested(stop))
        return fail(&r->error, ERROR_CANCELLED, "stopped while reading %s", files.revision);
    if (!fetcher_is_intact(family->fetcher, r->key))
        return fail(&r->error, ERROR_CONFLICT, "the fetched files have vanished; fetching again");
    source->revision = xstrdup(files.revision);
    return source->repository ? 0 : -1;
}

int source_read(Source *source, Reconcile *r)
{
    const char *path = json_text_at(r->spec, "source.directory.path");
    if (*path)
        return read_directory(source, r, path);
    if (json_at(r->spec, "source.git") || *json_text_at(r->spec, "source.flux.name"))
        return read_fetched(source, r);
    return fail(
        &r->error, ERROR_INVALID,
        "spec.source has none of directory, git and flux, which are all that this release reads");
}
