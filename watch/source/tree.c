#include "watch/source/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/text.h"

#define LINKS_MAX 40
#define PATH_LENGTH_MAX 1024

/* How something looked the first time. A mode of 0 says that it was absent. */
typedef struct {
    char *path; /* absolute */
    mode_t mode;
    ino_t inode;
    off_t size;
    struct timespec changed;
    bool listed;
    UT_hash_handle hh;
} SeenPath;

struct Tree {
    Fd top;
    char *location;
    const Stop *stop;
    SeenPath *seen;
    size_t entries, bytes, memory;
};

DEFINE_AUTO(DIR, closedir)

void tree_node_done(TreeNode *node)
{
    replace_string(&node->path, NULL);
}

void tree_listing_done(TreeListing *listing)
{
    for (size_t i = 0; i < listing->count; i++)
        tree_node_done(&listing->nodes[i]);
    free(listing->nodes);
}

static TreeNode node_make(const char *path, const struct stat *status)
{
    mode_t mode = status->st_mode;
    TreeType type = S_ISREG(mode)   ? TREE_FILE
                    : S_ISDIR(mode) ? TREE_DIRECTORY
                    : S_ISLNK(mode) ? TREE_LINK
                                    : TREE_SPECIAL;
    return (TreeNode){xstrdup(path), type, type == TREE_FILE && (mode & S_IXUSR), status->st_size};
}

static SeenPath *remember(Tree *tree, const char *path, const struct stat *status)
{
    AUTO(char) *absolute = path_join(tree->location, path);
    SeenPath *seen = NULL;
    HASH_FIND_STR(tree->seen, absolute, seen);
    if (!seen) {
        seen = NEW(SeenPath, .path = TAKE(absolute), .mode = status->st_mode,
                   .inode = status->st_ino, .size = status->st_size, .changed = status->st_ctim);
        HASH_ADD_STR(tree->seen, path, seen);
        tree_count_memory(tree, sizeof *seen + strlen(seen->path));
    }
    return seen;
}

/* Opens a real directory. Like open, it returns -1 and sets errno. */
static int open_directory(const Tree *tree, const char *path, int access)
{
    const int flags = O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    AUTO(char) *names = xstrdup(path);
    char *rest = names;

    const char *name = strsep(&rest, "/");
    int fd = openat(tree->top, text_or(name, "."), flags | (rest ? O_PATH : access));
    while (fd >= 0 && (name = strsep(&rest, "/"))) {
        AUTO(Fd) parent = fd;
        fd = openat(parent, name, flags | (rest ? O_PATH : access));
    }
    return fd;
}

static int open_parent(const Tree *tree, const char *path)
{
    AUTO(char) *parent = path_parent(path);
    return open_directory(tree, parent, O_PATH);
}

static int inspect(Tree *tree, const char *path, struct stat *status)
{
    *status = (struct stat){0};
    AUTO(Fd) parent = open_parent(tree, path);
    if (parent >= 0 && fstatat(parent, text_or(path_name(path), "."), status, AT_SYMLINK_NOFOLLOW))
        status->st_mode = 0;
    int saved = errno;
    remember(tree, path, status);
    errno = saved;
    return status->st_mode ? 0 : -1;
}

int tree_open(const char *directory, const Stop *stop, Tree **ret, Error *error)
{
    AUTO(Tree) *tree = NEW(Tree, .top = -1, .location = realpath(directory, NULL), .stop = stop);
    if (tree->location)
        tree->top = open(tree->location, O_PATH | O_DIRECTORY | O_CLOEXEC);

    struct stat status;
    if (tree->top < 0 || inspect(tree, "", &status) < 0)
        return fail_errno(error, "cannot open %s", directory);
    *ret = TAKE(tree);
    return 0;
}

static void seen_free(SeenPath *seen)
{
    free(seen->path);
    free(seen);
}

void tree_free(Tree *tree)
{
    if (!tree)
        return;
    HASH_FREE_ALL(tree->seen, seen_free);
    fd_done(&tree->top);
    free(tree->location);
    free(tree);
}

int tree_enter(Tree *tree, const char *path, Error *error)
{
    AUTO(TreeNode) node = {0};
    if (tree_resolve(tree, path, &node, error) < 0)
        return -1;
    int fd = open_directory(tree, node.path, O_PATH);
    if (fd < 0)
        return fail_errno(error, "cannot open %s", path);

    fd_done(&tree->top);
    tree->top = fd;
    replace_string(&tree->location, path_join(tree->location, node.path));
    return 0;
}

const char *tree_location(const Tree *tree)
{
    return tree->location;
}

/* A path that is being resolved. */
typedef struct {
    const char *asked;
    char *real;
    int links;
} Walk;

static int walk_path(Tree *tree, Walk *walk, const char *path, Error *error);

static int walk_link(Tree *tree, Walk *walk, Error *error)
{
    AUTO(char) *link = xstrdup(walk->real);
    AUTO(char) *target = NULL;
    if (++walk->links > LINKS_MAX)
        return fail(error, ERROR_INVALID, "%s is a loop of links", walk->asked);
    tree->entries++;
    if (tree_check_limits(tree, error) < 0 || tree_read_link(tree, link, &target, error) < 0)
        return -1;

    replace_string(&walk->real, path_parent(link));
    if (walk_path(tree, walk, target, error) == 0)
        return 0;
    if (error->code == ERROR_NOT_FOUND)
        return fail(error, ERROR_INVALID, "%s is a dangling link to %s", link, target);
    return -1;
}

static int walk_name(Tree *tree, Walk *walk, const char *name, Error *error)
{
    if (!*name || streq(name, "."))
        return 0;
    if (streq(name, ".git") || (streq(name, "..") && !*walk->real))
        return fail(error, ERROR_INVALID, "%s leads outside the source", walk->asked);
    if (streq(name, "..")) {
        replace_string(&walk->real, path_parent(walk->real));
        return 0;
    }

    struct stat status;
    replace_string(&walk->real, path_join(walk->real, name));
    if (inspect(tree, walk->real, &status) < 0)
        return fail_errno(error, "cannot find %s", walk->asked);
    return S_ISLNK(status.st_mode) ? walk_link(tree, walk, error) : 0;
}

static int walk_path(Tree *tree, Walk *walk, const char *path, Error *error)
{
    if (strlen(path) > PATH_LENGTH_MAX)
        return fail(error, ERROR_INVALID, "a path is longer than %d bytes", PATH_LENGTH_MAX);
    if (*path == '/') {
        path = path_below(path, tree->location);
        if (!path)
            return fail(error, ERROR_INVALID, "%s leads outside the source", walk->asked);
        replace_string(&walk->real, xstrdup(""));
    }

    AUTO(char) *names = xstrdup(path);
    char *rest = names;
    for (const char *name; (name = strsep(&rest, "/"));)
        if (walk_name(tree, walk, name, error) < 0)
            return -1;
    return 0;
}

int tree_resolve(Tree *tree, const char *path, TreeNode *ret, Error *error)
{
    Walk walk = {.asked = path, .real = xstrdup("")};
    int result = walk_path(tree, &walk, path, error);
    AUTO(char) *real = walk.real;
    if (result < 0)
        return -1;

    struct stat status;
    if (inspect(tree, real, &status) < 0)
        return fail_errno(error, "cannot find %s", path);
    *ret = node_make(real, &status);
    return 0;
}

int tree_read(Tree *tree, const char *path, Buf *into, Error *error)
{
    AUTO(TreeNode) node = {0};
    AUTO(Fd) fd = -1;
    if (tree_resolve(tree, path, &node, error) < 0 ||
        tree_open_file(tree, node.path, &fd, error) < 0)
        return -1;
    return fd_read(fd, path, into, error);
}

static int compare_nodes(const void *a, const void *b)
{
    return strcmp(((const TreeNode *)a)->path, ((const TreeNode *)b)->path);
}

static int list_entry(Tree *tree, DIR *stream, const char *path, TreeListing *listing, Error *error)
{
    struct stat status;
    if (strlen(path) > PATH_LENGTH_MAX)
        return fail(error, ERROR_INVALID, "a path is longer than %d bytes", PATH_LENGTH_MAX);
    if (fstatat(dirfd(stream), path_name(path), &status, AT_SYMLINK_NOFOLLOW) < 0)
        return fail_errno(error, "cannot read %s", path);

    remember(tree, path, &status);
    APPEND(listing->nodes, listing->count, node_make(path, &status));
    tree->entries++;
    return tree_check_limits(tree, error);
}

int tree_list(Tree *tree, const char *directory, TreeListing *ret, Error *error)
{
    struct stat status;
    AUTO(Fd) fd = open_directory(tree, directory, O_RDONLY);
    AUTO(DIR) *stream = fd >= 0 && fstat(fd, &status) == 0 ? fdopendir(fd) : NULL;
    if (!stream)
        return fail_errno(error, "cannot list %s", text_or(directory, "."));
    fd = -1; /* the stream has it */
    remember(tree, directory, &status)->listed = true;

    AUTO(TreeListing) listing = {0};
    for (const struct dirent *entry; errno = 0, (entry = readdir(stream));) {
        const char *name = entry->d_name;
        if (streq(name, ".") || streq(name, "..") || streq(name, ".git"))
            continue;
        AUTO(char) *path = path_join(directory, name);
        if (list_entry(tree, stream, path, &listing, error) < 0)
            return -1;
    }
    if (errno)
        return fail_errno(error, "cannot list %s", text_or(directory, "."));

    if (listing.count)
        qsort(listing.nodes, listing.count, sizeof *listing.nodes, compare_nodes);
    *ret = listing;
    listing = (TreeListing){0};
    return 0;
}

bool tree_is_empty(Tree *tree, const char *directory)
{
    Error ignored;
    AUTO(TreeListing) listing = {0};
    return tree_list(tree, directory, &listing, &ignored) == 0 && listing.count == 0;
}

int tree_read_link(Tree *tree, const char *link, char **ret, Error *error)
{
    char target[PATH_MAX];
    AUTO(Fd) parent = open_parent(tree, link);
    ssize_t size = parent < 0 ? -1 : readlinkat(parent, path_name(link), target, sizeof target);
    if (size < 0)
        return fail_errno(error, "cannot read the link %s", link);
    *ret = xstrndup(target, size);
    return 0;
}

int tree_open_file(Tree *tree, const char *file, int *ret_fd, Error *error)
{
    if (stop_requested(tree->stop))
        return fail(error, ERROR_CANCELLED, "stopped while reading %s", file);

    struct stat status;
    const char *name = text_or(path_name(file), ".");
    AUTO(Fd) parent = open_parent(tree, file);
    if (parent < 0 || fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return fail_errno(error, "cannot open %s", file);
    if (!S_ISREG(status.st_mode))
        return fail(error, ERROR_INVALID, "%s is not a regular file", file);
    tree->bytes += status.st_size;
    if (tree_check_limits(tree, error) < 0)
        return -1;

    /* O_NONBLOCK is for a file that has just become a FIFO. */
    int fd = openat(parent, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(error, "cannot open %s", file);
    *ret_fd = fd;
    return 0;
}

void tree_count_memory(Tree *tree, size_t bytes)
{
    tree->memory += bytes;
}

int tree_check_limits(const Tree *tree, Error *error)
{
    if (tree->entries > TREE_ENTRIES_MAX)
        return fail(error, ERROR_INVALID, "the source has more than %d entries to read",
                    TREE_ENTRIES_MAX);
    if (tree->bytes > TREE_BYTES_MAX)
        return fail(error, ERROR_INVALID, "the source has more than %zu MiB to read",
                    TREE_BYTES_MAX / MIB);
    if (tree->memory > TREE_MEMORY_MAX)
        return fail(error, ERROR_INVALID,
                    "the source's names, descriptors and rules take more than %zu MiB of memory",
                    TREE_MEMORY_MAX / MIB);
    return 0;
}

static bool looks_the_same(const SeenPath *seen)
{
    struct stat now;
    if (lstat(seen->path, &now) < 0)
        return seen->mode == 0;
    if (now.st_mode != seen->mode || now.st_ino != seen->inode)
        return false;
    /* What else happens in a directory that was only passed through does not matter. */
    if (S_ISDIR(now.st_mode) && !seen->listed)
        return true;
    return now.st_size == seen->size && now.st_ctim.tv_sec == seen->changed.tv_sec &&
           now.st_ctim.tv_nsec == seen->changed.tv_nsec;
}

bool tree_changed(const Tree *tree)
{
    for (const SeenPath *seen = tree->seen; seen; seen = seen->hh.next)
        if (!looks_the_same(seen))
            return true;
    return false;
}

Usec tree_last_change(const Tree *tree)
{
    Usec latest = 0;
    for (const SeenPath *seen = tree->seen; seen; seen = seen->hh.next)
        if (seen->listed || !S_ISDIR(seen->mode))
            latest = MAX(latest, seen->changed.tv_sec * SECONDS + seen->changed.tv_nsec / 1000);
    return latest;
}

void tree_each_directory(const Tree *tree, void (*visit)(void *data, const char *path), void *data)
{
    for (const SeenPath *seen = tree->seen; seen; seen = seen->hh.next)
        if (S_ISDIR(seen->mode))
            visit(data, seen->path);
}
