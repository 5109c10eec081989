#include "reconcilers/osm/package/read.h"

#include "base/text.h"
#include "reconcilers/osm/package/lint.h"

/* The files at a directory's top that could be its descriptor. */
typedef struct {
    Descriptor *descriptor;
    const char *path;
    Buf text;
    const char *second; /* another descriptor */
    const char *broken; /* the first that is probably a descriptor, but cannot be read */
    Error error;        /* why */
} Candidates;

static void candidates_done(Candidates *found)
{
    descriptor_free(found->descriptor);
    buf_done(&found->text);
}
DEFINE_AUTO_VALUE(Candidates, candidates_done)

PackageReader package_reader_make(Tree *tree, Problems *problems, bool is_flux_artifact)
{
    return (PackageReader){tree, submodules_new(tree), ignore_new(tree), problems,
                           is_flux_artifact};
}

void package_reader_done(PackageReader *reader)
{
    submodules_free(reader->submodules);
    ignore_free(reader->ignore);
}

static bool is_named_as_descriptor(const char *name)
{
    return strcasestr(name, "vnfd.") || strcasestr(name, "knfd.") || strcasestr(name, "nsd.") ||
           strcasestr(name, "_nst.") || strcasestr(name, "nstd.");
}

static void consider(Candidates *found, Tree *tree, const char *path)
{
    Error error;
    AUTO(Buf) text = buf_make(YAML_SIZE_MAX);
    AUTO(Descriptor) *descriptor = NULL;
    if (tree_read(tree, path, &text, &error) < 0 ||
        contents_refuse_lfs(path, text.data, text.size, &error) < 0 ||
        descriptor_parse(text.data, text.size, &descriptor, &error) < 0) {
        if (!found->broken &&
            (error.code != ERROR_NOT_FOUND || is_named_as_descriptor(path_name(path)))) {
            found->broken = path;
            found->error = error;
        }
    } else if (found->descriptor) {
        found->second = path;
    } else {
        found->descriptor = TAKE(descriptor);
        found->path = path;
        buf_add(&found->text, text.data, text.size);
    }
}

static Package *package_new(const char *dir)
{
    return NEW(Package, .dir = xstrdup(dir), .top = xstrdup(text_or(path_name(dir), "package")));
}

Package *package_unreadable(const char *dir, Problems *problems, const Error *error)
{
    Package *package = package_new(dir);
    package_fail(package, problems_add_error(problems, dir, error));
    return package;
}

static void take_identity(Package *package, const Descriptor *descriptor)
{
    package->kind = descriptor->kind;
    package->id = xstrdup(descriptor->id);
    package->id_line = descriptor->id_line;

    for (PackageKind kind = 0; kind < PACKAGE_KINDS; kind++) {
        AUTO(json_t) *ids = descriptor_dependencies(descriptor, kind);
        JSON_EACH_MEMBER(id, line, ids)
            APPEND(package->dependencies, package->dependency_count,
                   (Dependency){kind, xstrdup(id), (int)json_integer_value(line)});
    }
}

static void take_contents(Package *package, const PackageReader *reader, const Candidates *found)
{
    Error error;
    AUTO(char) *text = descriptor_plain_text(found->text.data, found->text.size);
    ContentsSource source = {package->dir, path_name(found->path), text, reader->submodules,
                             reader->ignore};
    if (contents_read(&package->contents, reader->tree, &source, &error) < 0) {
        contents_done(&package->contents);
        package_fail(package, problems_add_error(reader->problems, package->dir, &error));
        return;
    }
    package->digest = format("sha256:%s", package->contents.digest.hex);
    lint_package(package, found->descriptor, reader->tree, reader->problems,
                 reader->is_flux_artifact);
}

Package *package_read(const PackageReader *reader, const char *dir, const TreeListing *listing)
{
    AUTO(Candidates) found = {.text = buf_make(YAML_SIZE_MAX)};
    ARRAY_EACH(node, listing->nodes, listing->count)
        if (node->type != TREE_DIRECTORY && package_is_descriptor_name(path_name(node->path)))
            consider(&found, reader->tree, node->path);
    if (!found.descriptor && !found.broken)
        return NULL;

    Package *package = package_new(dir);
    if (!found.descriptor) {
        package_fail(package, problems_add_error(reader->problems, found.broken, &found.error));
        return package;
    }

    package->descriptor_path = xstrdup(found.path);
    if (found.second) {
        package_fail(package, problems_add(reader->problems, PROBLEM_ERROR, found.second, 0,
                                           "a second descriptor beside %s; give each a directory",
                                           path_name(found.path)));
        return package;
    }
    take_identity(package, found.descriptor);
    for (size_t i = 0; i < package->dependency_count; i++)
        tree_count_memory(reader->tree,
                          2 * sizeof(Dependency) + strlen(package->dependencies[i].id));
    take_contents(package, reader, &found);
    return package;
}
