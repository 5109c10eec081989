#include "reconcilers/osm/repository.h"

#include "base/text.h"
#include "reconcilers/osm/checkout.h"
#include "reconcilers/osm/graph.h"

typedef struct {
    Repository *repository;
    PackageReader reader;
    json_t *visited; /* a set of real paths, since links and packageDirs can lead to one twice */
} Finder;

void repository_free(Repository *repository)
{
    if (!repository)
        return;
    for (size_t i = 0; i < repository->count; i++)
        package_free(repository->packages[i]);
    free(repository->packages);
    config_done(&repository->config);
    problems_done(&repository->problems);
    free(repository);
}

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
    return tree_check_limits(repository->tree, error);
}

static int open_directory(Finder *f, const char *dir, int depth, TreeListing *listing, Error *error)
{
    if (depth > REPOSITORY_DEPTH_MAX)
        return fail(error, ERROR_INVALID, "%s is nested deeper than %d levels", dir,
                    REPOSITORY_DEPTH_MAX);
    if (tree_list(f->reader.tree, dir, listing, error) < 0)
        return -1;
    return checkout_check_directory(f->reader.submodules, dir, listing, error);
}

static void search(Finder *f, const char *dir, int depth);

static void search_below(Finder *f, const TreeNode *node, int depth)
{
    Error error;
    AUTO(TreeNode) resolved = {0};
    const char *name = path_name(node->path);
    if (*name == '.' || checkout_is_litter(name))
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

/* What a package keeps in these is not more packages, even when its descriptor is broken. */
static bool is_package_part(const char *name)
{
    return list_contains(
        "charms,cloud_init,helm-charts,helm-chart-v3s,juju-bundles,scripts,Scripts", name);
}

static void warn_of_stray_yaml(Finder *f, const TreeListing *listing)
{
    for (size_t i = 0; i < listing->count; i++) {
        const char *path = listing->nodes[i].path;
        if (package_is_descriptor_name(path_name(path))) {
            problems_add(f->reader.problems, PROBLEM_WARNING, path, 0,
                         "no vnfd, nsd or nst at the top, so its directory is not a package");
            return;
        }
    }
}

static void search(Finder *f, const char *dir, int depth)
{
    Error error;
    if (json_object_get(f->visited, dir) || check_limits(f->repository, &error) < 0)
        return;
    json_object_set_new_nocheck(f->visited, dir, json_true());

    AUTO(TreeListing) listing = {0};
    if (open_directory(f, dir, depth, &listing, &error) < 0) {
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
        warn_of_stray_yaml(f, &listing);
}

static void search_package_dir(Finder *f, const char *written)
{
    Error error;
    AUTO(char) *path = path_join(f->repository->config.target_dir, written);
    AUTO(TreeNode) node = {0};
    size_t before = f->repository->count;

    bool absent = tree_resolve(f->reader.tree, path, &node, &error) < 0;
    if (!absent)
        search(f, node.path, 0);
    else if (error.code != ERROR_NOT_FOUND)
        add_unreadable(f, path, &error);

    if (f->repository->count == before)
        problems_add(f->reader.problems, PROBLEM_WARNING, path, 0,
                     "no packages found in %s%s; targetDir and packageDirs in " CONFIG_NAME
                     " say where to look",
                     path, absent ? ", which does not exist" : "");
}

static void find_packages(Repository *repository)
{
    AUTO(json_t) *submodules = checkout_submodules(repository->tree);
    AUTO(json_t) *visited = json_object();
    Finder f = {repository, {repository->tree, submodules, &repository->problems}, visited};
    JSON_EACH(dir, repository->config.package_dirs)
        search_package_dir(&f, json_text(dir));
}

static Repository *give_up(Repository *repository, const Error *error)
{
    while (repository->count)
        package_free(repository->packages[--repository->count]);
    if (error) {
        problems_done(&repository->problems);
        problems_add_error(&repository->problems, "", error);
    }
    repository->unreadable = true;
    return repository;
}

Repository *repository_read(Tree *tree, const char *root)
{
    Error error;
    Repository *repository = NEW(Repository, .tree = tree);
    AUTO(TreeNode) top = {0};
    if (tree_resolve(tree, root, &top, &error) < 0)
        return give_up(repository, &error);
    if (config_read(&repository->config, tree, top.path, &repository->problems) < 0)
        return give_up(repository, NULL);

    find_packages(repository);
    if (check_limits(repository, &error) < 0)
        return give_up(repository, &error);
    graph_build(repository->packages, repository->count, &repository->problems);

    repository->complete = true;
    for (size_t i = 0; i < repository->count; i++)
        repository->complete &= repository->packages[i]->id != NULL;
    return repository;
}

Digest repository_digest(const Repository *repository)
{
    AUTO(Hasher) *hasher = hasher_new(DIGEST_SHA256);
    for (size_t i = 0; i < repository->count; i++) {
        const Package *package = repository->packages[i];
        AUTO(char) *line = format("%s %s\n", package->digest ?: package->problem, package->dir);
        hasher_add(hasher, line, strlen(line));
    }
    return hasher_finish(hasher);
}
