#include "reconcilers/osm/package/contents.h"

#include <errno.h>
#include <unistd.h>

#include "base/text.h"

#define CHARM_BUILDS "charms/builds"
#define LFS_POINTER "version https://git-lfs.github.com/spec/"
#define LFS_POINTER_SIZE_MAX 1024

typedef struct {
    Tree *tree;
    const ContentsSource *source;
    Contents *contents;
    size_t bytes;
    Error *error;
} Collector;

/* A directory of the source that is packed whole, so that links within it still work: its path in
 * the source, and in the archive. */
typedef struct {
    const char *origin, *name;
} Subtree;

void contents_done(Contents *contents)
{
    for (size_t i = 0; i < contents->count; i++) {
        free(contents->entries[i].name);
        free(contents->entries[i].origin);
        free(contents->entries[i].text);
    }
    free(contents->entries);
    *contents = (Contents){0};
}

/* As osmclient does, this leaves out a scratch directory and the sources of charms. */
static bool is_left_out(const char *name)
{
    return list_contains("checksums.txt,tmp," CHARM_BUILDS
                         ",charms/layers,charms/ops,charms/deps,charms/interfaces",
                         name) ||
           ignore_always(path_name(name));
}

bool contents_is_packed(const char *name)
{
    AUTO(char) *parent = path_parent(name);
    return !*name || (!is_left_out(name) && contents_is_packed(parent));
}

static int add_entry(Collector *c, const char *name, const TreeNode *node, const char *text)
{
    AUTO(char) *clean = text_clean(name, 4 * strlen(name));
    if (!streq(clean, name) || strpbrk(name, "\t\n"))
        return fail(c->error, ERROR_INVALID, "the name of %s is not printable UTF-8", node->path);

    off_t size = node->type != TREE_FILE ? 0 : text ? (off_t)strlen(text) : node->size;
    c->bytes += size;
    if (c->bytes > CONTENTS_BYTES_MAX || c->contents->count == CONTENTS_ENTRIES_MAX)
        return fail(c->error, ERROR_INVALID, "%s takes its package past %zu MiB or %d entries",
                    node->path, CONTENTS_BYTES_MAX / MIB, CONTENTS_ENTRIES_MAX);

    APPEND(c->contents->entries, c->contents->count,
           (Entry){xstrdup(name), node->type, node->executable, size, xstrdup(node->path),
                   text ? xstrdup(text) : NULL});
    tree_count_memory(c->tree,
                      sizeof(Entry) + strlen(name) + strlen(node->path) + strlen(text ?: ""));
    return 0;
}

/* Where a link's text leads if no other link is on the way, or NULL if that leaves the subtree. */
static char *follow_by_text(const Subtree *subtree, const char *link, const char *target)
{
    AUTO(char) *path = path_parent(link);
    AUTO(char) *steps = xstrdup(target);
    char *rest = steps;
    for (const char *step; (step = strsep(&rest, "/"));) {
        if (streq(step, "..") && streq(path, subtree->origin))
            return NULL;
        if (!streq(step, "."))
            replace_string(&path, streq(step, "..") ? path_parent(path) : path_join(path, step));
    }
    return *target == '/' ? NULL : TAKE(path);
}

static bool works_in_archive(const Collector *c, const Subtree *subtree, const char *link,
                             const char *target, const TreeNode *resolved)
{
    AUTO(char) *reached = follow_by_text(subtree, link, target);
    if (!reached || !streq(reached, resolved->path) || resolved->type == TREE_SPECIAL)
        return false;
    AUTO(char) *name = path_join(subtree->name, path_below(reached, subtree->origin));
    return contents_is_packed(name) && !streq(name, c->source->descriptor_name) &&
           !ignore_covers(c->source->ignore, resolved);
}

static int add_node(Collector *c, const Subtree *subtree, const char *name, const TreeNode *node,
                    int depth);

static int add_link(Collector *c, const Subtree *subtree, const char *name, const TreeNode *link,
                    int depth)
{
    AUTO(char) *target = NULL;
    AUTO(TreeNode) resolved = {0};
    if (tree_read_link(c->tree, link->path, &target, c->error) < 0 ||
        tree_resolve(c->tree, link->path, &resolved, c->error) < 0)
        return -1;

    if (works_in_archive(c, subtree, link->path, target, &resolved))
        return add_entry(c, name, link, target);
    if (path_below(link->path, resolved.path))
        return fail(c->error, ERROR_INVALID, "%s links to a directory that holds it", link->path);
    return add_node(c, &(Subtree){resolved.path, name}, name, &resolved, depth);
}

static bool has_child(const TreeListing *listing, const char *name)
{
    for (size_t i = 0; i < listing->count; i++)
        if (streq(path_name(listing->nodes[i].path), name))
            return true;
    return false;
}

/* A charm that is in `charms` itself outranks its build. */
static int add_built_charms(Collector *c, const char *dir, const TreeListing *charms, int depth)
{
    AUTO(char) *path = path_join(dir, "builds");
    AUTO(TreeNode) node = {0};
    AUTO(TreeListing) builds = {0};
    if (tree_resolve(c->tree, path, &node, c->error) < 0 ||
        ignore_list(c->source->ignore, node.path, &builds, c->error) < 0)
        return -1;

    ARRAY_EACH(build, builds.nodes, builds.count) {
        AUTO(char) *name = path_join("charms", path_name(build->path));
        Subtree subtree = build->type == TREE_LINK ? (Subtree){node.path, CHARM_BUILDS}
                                                   : (Subtree){build->path, name};
        if (!has_child(charms, path_name(name)) && !is_left_out(name) &&
            add_node(c, &subtree, name, build, depth) < 0)
            return -1;
    }
    return 0;
}

/* Even without a .gitmodules: git records a repository that is added inside another as a submodule,
 * and checks it out as an empty directory. */
static bool is_empty_component(const Collector *c, const char *name, const char *dir)
{
    AUTO(char) *parent = path_parent(name);
    return list_contains("charms,helm-charts,helm-chart-v3s,juju-bundles", parent) &&
           tree_is_empty(c->tree, dir);
}

static int check_fetched(Collector *c, const char *name, const char *dir,
                         const TreeListing *listing)
{
    const ContentsSource *source = c->source;
    if (listing->count == 0 && submodules_check_empty(source->submodules, dir, c->error) < 0)
        return -1;
    if (listing->count == 0 && is_empty_component(c, name, dir))
        return fail(c->error, ERROR_INVALID,
                    "%s is empty, and may be a git submodule that was not fetched", dir);

    AUTO(json_t) *absent = submodules_absent(source->submodules, source->ignore, dir);
    JSON_EACH(path, absent) {
        AUTO(char) *packed_as = path_join(name, path_below(json_text(path), dir));
        if (contents_is_packed(packed_as))
            return fail(c->error, ERROR_INVALID, SUBMODULE_ABSENT, json_text(path));
    }
    return 0;
}

static int add_children(Collector *c, const Subtree *subtree, const char *name, const char *dir,
                        int depth)
{
    if (depth > CONTENTS_DEPTH_MAX)
        return fail(c->error, ERROR_INVALID, "%s is nested deeper than %d levels", dir,
                    CONTENTS_DEPTH_MAX);

    AUTO(TreeListing) listing = {0};
    if (ignore_list(c->source->ignore, dir, &listing, c->error) < 0 ||
        check_fetched(c, name, dir, &listing) < 0)
        return -1;

    for (size_t i = 0; i < listing.count; i++) {
        AUTO(char) *child = path_join(name, path_name(listing.nodes[i].path));
        if (!is_left_out(child) && !streq(child, c->source->descriptor_name) &&
            add_node(c, subtree, child, &listing.nodes[i], depth + 1) < 0)
            return -1;
    }
    bool has_builds = streq(name, "charms") && has_child(&listing, "builds");
    return has_builds ? add_built_charms(c, dir, &listing, depth + 1) : 0;
}

static int add_node(Collector *c, const Subtree *subtree, const char *name, const TreeNode *node,
                    int depth)
{
    if (node->type == TREE_SPECIAL)
        return fail(c->error, ERROR_INVALID, "%s is not a file, directory or link", node->path);
    if (node->type == TREE_LINK)
        return add_link(c, subtree, name, node, depth);
    if (add_entry(c, name, node, NULL) < 0)
        return -1;
    return node->type == TREE_DIRECTORY ? add_children(c, subtree, name, node->path, depth) : 0;
}

char *contents_descriptor_name(const char *file_name)
{
    bool readable = ends_with(file_name, ".yaml") || ends_with(file_name, ".yml");
    return format("%s%s", file_name, readable ? "" : ".yaml");
}

static int add_descriptor(Collector *c)
{
    const ContentsSource *source = c->source;
    AUTO(char) *name = contents_descriptor_name(source->descriptor_name);
    AUTO(TreeNode) node = {.path = path_join(source->dir, source->descriptor_name)};
    return add_entry(c, name, &node, source->descriptor_text);
}

int contents_refuse_lfs(const char *path, const char *start, size_t size, Error *error)
{
    size_t length = strlen(LFS_POINTER);
    if (size >= length && size < LFS_POINTER_SIZE_MAX && memcmp(start, LFS_POINTER, length) == 0)
        return fail(error, ERROR_INVALID, "%s is a Git LFS pointer, not the file itself", path);
    return 0;
}

static int stream_file(const Entry *entry, Tree *tree, Hasher *hasher, EntrySink *sink, void *data,
                       Error *error)
{
    AUTO(Fd) fd = -1;
    if (tree_open_file(tree, entry->origin, &fd, error) < 0)
        return -1;

    char chunk[32 * KIB];
    for (off_t total = 0;;) {
        ssize_t size = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof chunk));
        if (size < 0)
            return fail_errno(error, "cannot read %s", entry->origin);
        if (total == 0 && contents_refuse_lfs(entry->origin, chunk, size, error) < 0)
            return -1;
        total += size;
        if (size == 0 ? total < entry->size : total > entry->size)
            return fail(error, ERROR_CONFLICT, "%s changed while it was read", entry->origin);
        if (size == 0)
            return 0;

        hasher_add(hasher, chunk, size);
        if (sink)
            sink(data, chunk, size);
    }
}

int entry_stream(const Entry *entry, Tree *tree, EntrySink *sink, void *data, Digest *ret,
                 Error *error)
{
    AUTO(Hasher) *hasher = hasher_new(DIGEST_SHA256);
    if (entry->text) {
        hasher_add(hasher, entry->text, strlen(entry->text));
        if (sink)
            sink(data, entry->text, strlen(entry->text));
    } else if (stream_file(entry, tree, hasher, sink, data, error) < 0) {
        return -1;
    }
    *ret = hasher_finish(hasher);
    return 0;
}

/* Directories do not count, since git keeps no empty ones. OSM stores this digest, so a change to
 * its form makes every package look changed. */
static int hash_entries(Contents *contents, Tree *tree, Error *error)
{
    AUTO(Hasher) *hasher = hasher_new(DIGEST_SHA256);
    ARRAY_EACH(entry, contents->entries, contents->count) {
        if (entry->type == TREE_DIRECTORY)
            continue;
        if (entry_stream(entry, tree, NULL, NULL, &entry->sha256, error) < 0)
            return -1;

        const char *type = entry->type == TREE_LINK ? "link" : entry->executable ? "exec" : "file";
        AUTO(char) *line = format("%s %s %s\n", type, entry->sha256.hex, entry->name);
        hasher_add(hasher, line, strlen(line));
    }
    contents->digest = hasher_finish(hasher);
    return 0;
}

static int compare_entries(const void *a, const void *b)
{
    return strcmp(((const Entry *)a)->name, ((const Entry *)b)->name);
}

int contents_read(Contents *contents, Tree *tree, const ContentsSource *source, Error *error)
{
    Collector c = {.tree = tree, .source = source, .contents = contents, .error = error};
    if (add_descriptor(&c) < 0 ||
        add_children(&c, &(Subtree){source->dir, ""}, "", source->dir, 0) < 0)
        return -1;
    qsort(contents->entries, contents->count, sizeof(Entry), compare_entries);
    return hash_entries(contents, tree, error);
}

const Entry *contents_find(const Contents *contents, const char *name)
{
    Entry key = {.name = (char *)name};
    return bsearch(&key, contents->entries, contents->count, sizeof key, compare_entries);
}
