#include "reconcilers/osm/repository/ops_search.h"

#include "base/text.h"
#include "base/unicode.h"
#include "reconcilers/osm/instance/layout.h"
#include "reconcilers/osm/instance/params.h"

/* Past this, the names in an ops file are checked only against OSM's records. */
#define LAYOUT_VNFDS_MAX MIB

typedef struct {
    Repository *repository;
    const PackageReader *reader;
    const ReadOptions *options;
    json_t *visited, *package_dirs; /* sets of real paths */
} Searcher;

/* An ending such as ".yaml" also fits what a package holds. */
static bool has_broad_ending(const Config *config, const char *name)
{
    return config_is_ops_name(config, strrchr(name, '.') ?: name);
}

static bool mentions_kind(const Buf *file)
{
    AUTO(char) *text = unicode_plain_text(buf_text(file), file->size);
    return strcasestr(text, "NsInstance");
}

static void read_file(Searcher *s, const char *path, bool may_be_other)
{
    Error error;
    Repository *repository = s->repository;
    AUTO(Buf) file = buf_make(OPS_SIZE_MAX);
    bool readable = tree_read(repository->tree, path, &file, &error) == 0 &&
                    contents_refuse_lfs(path, buf_text(&file), file.size, &error) == 0;
    if (may_be_other && !mentions_kind(&file))
        return;
    if (readable)
        ops_parse(&repository->services, path, buf_text(&file), file.size, s->options->variables,
                  &repository->problems);
    else
        problems_add_error(&repository->problems, path, &error);
}

static void search(Searcher *s, const char *dir, int depth, bool in_package);

static void search_node(Searcher *s, const TreeNode *node, int depth, bool in_package)
{
    Error error;
    AUTO(TreeNode) resolved = {0};
    const Config *config = &s->repository->config;
    const char *name = path_name(node->path);
    if (ignore_always(name))
        return;
    if (node->type == TREE_LINK &&
        tree_resolve(s->repository->tree, node->path, &resolved, &error) == 0)
        node = &resolved;
    else if (node->type == TREE_LINK && !in_package)
        repository_suspect_missing(
            s->repository, "%s, so ops files may be missing; mend it, or list it in " IGNORE_NAME,
            error.message);

    if (node->type == TREE_DIRECTORY)
        search(s, node->path, depth + 1, in_package);
    else if (config_is_ops_name(config, name) && json_set_add(s->visited, node->path))
        read_file(s, node->path, in_package && has_broad_ending(config, name));
    else if (!in_package)
        json_array_append_new(s->repository->skipped_files, json_string_nocheck(node->path));
}

static void search(Searcher *s, const char *dir, int depth, bool in_package)
{
    Error error;
    Repository *repository = s->repository;
    if (!json_set_add(s->visited, dir) || tree_check_limits(repository->tree, &error) < 0)
        return;
    in_package = in_package || json_object_get(s->package_dirs, dir);

    /* A package's own faults have been reported, and do not become the repository's. */
    AUTO(TreeListing) listing = {0};
    if (repository_list(s->reader, dir, depth, &listing, &error) < 0) {
        if (!in_package) {
            problems_add(&repository->problems, PROBLEM_WARNING, dir, 0,
                         "not searched for ops files: %s", error.message);
            repository_suspect_missing(repository, "%s", error.message);
        }
        return;
    }
    AUTO(json_t) *absent =
        in_package ? NULL : submodules_absent(s->reader->submodules, s->reader->ignore, dir);
    JSON_EACH(path, absent)
        repository_suspect_missing(repository, SUBMODULE_ABSENT, json_text(path));
    for (size_t i = 0; i < listing.count; i++)
        search_node(s, &listing.nodes[i], depth, in_package);
}

/* The package's descriptor as a new tree, or NULL. */
static json_t *descriptor_of(const Package *package)
{
    Error ignored;
    AUTO(Descriptor) *descriptor = NULL;
    if (!package || !package->digest || package_descriptor(package, &descriptor, &ignored) < 0)
        return NULL;
    return json_incref(descriptor->body);
}

/* {layout, usage}, or NULL. */
static json_t *layout_of(const Package *package)
{
    AUTO(json_t) *nsd = descriptor_of(package);
    AUTO(json_t) *vnfds = json_object();
    for (size_t i = 0, size = 0; nsd && i < package->dependency_count; i++) {
        const Dependency *needed = &package->dependencies[i];
        if (needed->kind != PACKAGE_VNFD)
            continue;
        json_t *vnfd = descriptor_of(needed->package);
        size += json_dumpb(vnfd, NULL, 0, JSON_COMPACT);
        json_object_set_new(vnfds, needed->id, vnfd);
        if (size > LAYOUT_VNFDS_MAX)
            return NULL;
    }
    return nsd ? json_pack("{so so}", "layout", layout_of_descriptors(nsd, vnfds), "usage",
                           params_usage(nsd, vnfds))
               : NULL;
}

static int check_secrets(const json_t *spec, const json_t *allowed, Error *error)
{
    JSON_EACH(source, json_at(spec, "valuesFrom")) {
        const char *name = json_text_at(source, "secretKeyRef.name");
        if (allowed && !json_contains(allowed, name))
            return fail(error, ERROR_INVALID,
                        "the Secret %s is not among the OsmRepository's allowedSecrets", name);
    }
    return 0;
}

/* Taken as written, it would be a new instance, and the one that was meant would be pruned. */
static int check_expanded(const char *name, Error *error)
{
    if (strstr(name, "${"))
        return fail(error, ERROR_INVALID,
                    "the name %s needs a variable; give --var, or the OsmRepository's variables",
                    name);
    return 0;
}

/* Wrong names are only a warning here: a running instance may be of an older NSD, and it is checked
 * against its own records. */
static void check_service(const Searcher *s, OpsService *service, json_t *layouts)
{
    Error error;
    Problems *problems = &s->repository->problems;
    AUTO(NsDesired) desired = {0};
    if (check_expanded(service->name, &error) < 0 ||
        check_secrets(service->spec, s->options->allowed_secrets, &error) < 0 ||
        ns_desired_make(&desired, service->spec, NULL, NULL, &error) < 0) {
        ops_reject(service, problems, error.message);
        return;
    }

    const Package *nsd = repository_find(s->repository, PACKAGE_NSD, desired.nsd);
    if (!json_object_get(layouts, desired.nsd))
        json_object_set_new(layouts, desired.nsd, layout_of(nsd));
    const json_t *layout = json_at(json_object_get(layouts, desired.nsd), "layout");
    const json_t *usage = json_at(json_object_get(layouts, desired.nsd), "usage");
    if (!nsd && !s->repository->complete)
        return;
    if (!nsd)
        problems_add(problems, PROBLEM_WARNING, service->path, service->line,
                     "%s needs the nsd %s, which is not in this repository", desired.name,
                     desired.nsd);
    else if (params_check_used(usage, &desired, &error) < 0)
        ops_reject(service, problems, error.message);
    else if (layout && layout_check(layout, &desired, &error) < 0)
        problems_add(problems, PROBLEM_WARNING, service->path, service->line, "%s", error.message);
}

static void reject_duplicates(OpsServices *services, Problems *problems)
{
    ARRAY_EACH(later, services->items, services->count) {
        OpsService *first = (OpsService *)ops_find(services, later->name);
        OpsService *const pair[] = {first, later};
        for (int side = 0; side < 2 && first != later; side++) {
            AUTO(char) *message = format("duplicate instance name %s: %s:%d has it too",
                                         later->name, pair[!side]->path, pair[!side]->line);
            ops_reject(pair[side], problems, message);
        }
    }
}

void ops_search(Repository *repository, const PackageReader *reader, const ReadOptions *options)
{
    AUTO(json_t) *visited = json_object();
    AUTO(json_t) *package_dirs = json_object();
    AUTO(json_t) *layouts = json_object();
    for (size_t i = 0; i < repository->count; i++)
        json_set_add(package_dirs, repository->packages[i]->dir);

    Searcher s = {repository, reader, options, visited, package_dirs};
    repository->skipped_files = json_array();
    search(&s, repository->config.target_dir, 0, false);
    if (repository->services.count)
        json_array_clear(repository->skipped_files);
    reject_duplicates(&repository->services, &repository->problems);
    for (size_t i = 0; i < repository->services.count; i++)
        check_service(&s, &repository->services.items[i], layouts);
}
