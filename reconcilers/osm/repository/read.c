/* repository_read: a source's config, then its packages, then its ops files. */

#include "base/text.h"
#include "reconcilers/osm/package/graph.h"
#include "reconcilers/osm/repository/ops_search.h"

typedef struct {
    Repository *repository;
    PackageReader reader;
    json_t *visited; /* a set of real paths, since links and packageDirs can lead to one twice */
} Finder;

static void add_package(Finder *f, Package *package)
{
    APPEND(f->repository->packages, f->repository->count, package);
}

static void add_unreadable(Finder *f, const char *dir, const Error *error)
{
    add_package(f, package_unreadable(dir, f->reader.problems, error));
}

static int check_limits(const Repository *repository, Error *error)
{
    if (repository->count > REPOSITORY_PACKAGES_MAX)
        return fail(error, ERROR_INVALID, "the source has more than %d packages",
                    REPOSITORY_PACKAGES_MAX);
    if (ops_check_limits(&repository->services, error) < 0)
        return -1;
    return tree_check_limits(repository->tree, error);
}

static void search(Finder *f, const char *dir, int depth);

static void search_below(Finder *f, const TreeNode *node, int depth)
{
    Error error;
    AUTO(TreeNode) resolved = {0};
    const char *name = path_name(node->path);
    if (*name == '.' || ignore_always(name))
        return;

    if (node->type == TREE_DIRECTORY)
        search(f, node->path, depth);
    else if (node->type != TREE_LINK || package_is_descriptor_name(name))
        return;
    else if (tree_resolve(f->reader.tree, node->path, &resolved, &error) < 0)
        add_unreadable(f, node->path, &error);
    else if (resolved.type == TREE_DIRECTORY)
        search(f, resolved.path, depth);
}

/* A package's own directories are not searched for packages, even if its descriptor is broken. */
static bool is_package_part(const char *name)
{
    return list_contains(
        "charms,cloud_init,helm-charts,helm-chart-v3s,juju-bundles,scripts,Scripts", name);
}

/* A directory without a package in or below it may be one that is half written. */
static void check_half_written(Finder *f, const char *dir, const TreeListing *listing)
{
    const char *yaml = NULL;
    bool has_parts = false;
    for (size_t i = 0; i < listing->count; i++) {
        const char *path = listing->nodes[i].path, *name = path_name(path);
        has_parts = has_parts || is_package_part(name);
        if (!yaml && package_is_descriptor_name(name) &&
            !config_is_ops_name(&f->repository->config, name))
            yaml = path;
    }

    if (yaml)
        problems_add(f->reader.problems, PROBLEM_WARNING, yaml, 0,
                     "no vnfd, nsd or nst at the top, so its directory is not a package");
    if (yaml || has_parts || listing->count == 0)
        repository_suspect_missing(
            f->repository,
            "%s may be a package that lacks its descriptor; remove it, or list it "
            "in " IGNORE_NAME,
            dir);
}

static void search(Finder *f, const char *dir, int depth)
{
    Error error;
    if (check_limits(f->repository, &error) < 0 || !json_set_add(f->visited, dir))
        return;

    AUTO(TreeListing) listing = {0};
    if (repository_list(&f->reader, dir, depth, &listing, &error) < 0) {
        add_unreadable(f, dir, &error);
        return;
    }

    size_t before = f->repository->count;
    Package *package = package_read(&f->reader, dir, &listing);
    if (package)
        add_package(f, package);
    if (package && package->descriptor_path)
        return;

    for (size_t i = 0; i < listing.count; i++)
        if (!package || !is_package_part(path_name(listing.nodes[i].path)))
            search_below(f, &listing.nodes[i], depth + 1);
    if (f->repository->count == before && depth > 0)
        check_half_written(f, dir, &listing);
}

static void search_package_dir(Finder *f, const char *written)
{
    Error error;
    AUTO(char) *path = path_join(f->repository->config.target_dir, written);
    AUTO(TreeNode) node = {0};
    size_t before = f->repository->count;

    bool absent = tree_resolve(f->reader.tree, path, &node, &error) < 0;
    if (!absent && !ignore_covers(f->reader.ignore, &node))
        search(f, node.path, 0);
    else if (absent && error.code != ERROR_NOT_FOUND)
        add_unreadable(f, path, &error);
    else if (absent)
        replace_string(&f->repository->absent_dir, xstrdup(path));

    if (f->repository->count == before)
        problems_add(f->reader.problems, PROBLEM_WARNING, path, 0,
                     "no packages found in %s%s; targetDir and packageDirs in " CONFIG_NAME
                     " say where to look",
                     path, absent ? ", which does not exist" : "");
}

static void find_all(Repository *repository, const ReadOptions *options)
{
    AUTO(PackageReader) reader =
        package_reader_make(repository->tree, &repository->problems, options->is_flux_artifact);
    AUTO(json_t) *visited = json_object();
    Finder f = {repository, reader, visited};
    JSON_EACH(dir, repository->config.package_dirs)
        search_package_dir(&f, json_text(dir));
    repository->complete =
        graph_build(repository->packages, repository->count, &repository->problems);
    ops_search(repository, &f.reader, options);
}

static Repository *give_up(Repository *repository, const Error *error)
{
    while (repository->count)
        package_free(repository->packages[--repository->count]);
    ops_services_done(&repository->services);
    if (error) {
        problems_done(&repository->problems);
        problems_add_error(&repository->problems, "", error);
    }
    repository->unreadable = true;
    repository->complete = false;
    return repository;
}

Repository *repository_read(Tree *tree, const ReadOptions *options)
{
    Error error;
    Repository *repository = NEW(Repository, .tree = tree);
    AUTO(TreeNode) top = {0};
    if (tree_resolve(tree, text_or(options->root, ""), &top, &error) < 0)
        return give_up(repository, &error);
    if (config_read(&repository->config, tree, top.path, options->target_dir,
                    &repository->problems) < 0)
        return give_up(repository, NULL);

    if (repository->config.blank)
        repository_suspect_missing(repository,
                                   CONFIG_NAME " is empty, and may be half written; delete it");
    find_all(repository, options);
    return check_limits(repository, &error) < 0 ? give_up(repository, &error) : repository;
}
