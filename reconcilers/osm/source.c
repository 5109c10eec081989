#include "reconcilers/osm/source.h"

void source_done(Source *source)
{
    free(source->revision);
    repository_free(source->repository);
    tree_free(source->tree);
}

/* git-sync deletes a worktree only after it has swapped the link, and the link is among what
 * tree_changed looks at. So a worktree that vanishes in mid-read never passes for an empty one. */
int source_read(Source *source, Reconcile *r)
{
    const OsmFamily *family = r->data;
    const Stop *stop = http_stop(r->http);
    const char *path = json_text_at(r->spec, "source.directory.path"), *below = NULL;
    if (source_roots_open(family->roots, r->namespace, path, stop, &source->tree, &below,
                          &r->error) < 0)
        return -1;

    if (tree_enter(source->tree, below, &r->error) == 0)
        source->repository = repository_read(source->tree, json_text_at(r->spec, "path"));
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
