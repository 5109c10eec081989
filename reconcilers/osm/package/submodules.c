#include "reconcilers/osm/package/submodules.h"

#include <fcntl.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/text.h"
#include "base/unicode.h"
#include "watch/source/directory.h"
#include "watch/source/snapshot.h"

#define GITMODULES_SIZE_MAX MIB
#define ENTRY_COST 256

/* Paths are absolute here. */
struct Submodules {
    Tree *tree;
    bool in_worktree; /* of git-sync */
    json_t *searched; /* a set of the directories whose .gitmodules has been read */
    /* For each directory: its entries that are or lead to a submodule, and that one's path. */
    json_t *entries;
};

Submodules *submodules_new(Tree *tree)
{
    AUTO(char) *commit = directory_commit(tree);
    return NEW(Submodules, tree, commit != NULL, json_object(), json_object());
}

void submodules_free(Submodules *submodules)
{
    if (!submodules)
        return;
    json_decref(submodules->searched);
    json_decref(submodules->entries);
    free(submodules);
}

/* A value in git's config syntax, without its quotes, escapes and comment. */
static char *unquote(const char *value)
{
    AUTO(Buf) plain = buf_make(BUF_UNLIMITED);
    for (bool quoted = false; *value && (quoted || !strchr("#;", *value)); value++) {
        if (*value == '"')
            quoted = !quoted;
        else if (*value == '\\' && value[1])
            buf_add_char(&plain, *++value);
        else
            buf_add_char(&plain, *value);
    }
    return text_trim(xstrdup(buf_text(&plain)));
}

static void add_submodule(Submodules *s, const char *checkout, const char *written)
{
    Error ignored;
    AUTO(char) *relative = unquote(written);
    if (ends_with(relative, "/"))
        relative[strlen(relative) - 1] = '\0';
    if (snapshot_check_path(relative, &ignored) < 0 || tree_check_limits(s->tree, &ignored) < 0)
        return;

    AUTO(char) *path = path_join(checkout, relative);
    for (AUTO(char) *at = xstrdup(path); strlen(at) > strlen(checkout);) {
        char *parent = path_parent(at);
        if (!json_object_get(s->entries, parent))
            json_object_set_new_nocheck(s->entries, parent, json_object());
        json_object_set_new_nocheck(json_object_get(s->entries, parent), path_name(at),
                                    json_string_nocheck(path));
        tree_count_memory(s->tree, ENTRY_COST + 2 * strlen(path));
        replace_string(&at, parent);
    }
}

/* As git does, this follows no link. The file may be above the source, so no message quotes it. */
static void read_gitmodules(Submodules *s, const char *directory)
{
    Error ignored;
    struct stat status;
    AUTO(char) *path = path_join(directory, ".gitmodules");
    AUTO(Fd) fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    AUTO(Buf) file = buf_make(GITMODULES_SIZE_MAX);
    if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) ||
        fd_read(fd, path, &file, &ignored) < 0)
        return;

    AUTO(char) *lines = unicode_plain_text(buf_text(&file), file.size);
    char *rest = lines;
    for (char *value; (value = strsep(&rest, "\n"));) {
        char *key = strsep(&value, "=");
        if (value && strcasecmp(text_trim(key), "path") == 0)
            add_submodule(s, directory, value);
    }
}

static void search_upwards(Submodules *s, const char *directory)
{
    for (AUTO(char) *at = xstrdup(directory); *at && json_set_add(s->searched, at);
         replace_string(&at, path_parent(at)))
        read_gitmodules(s, at);
}

int submodules_check_empty(Submodules *s, const char *dir, Error *error)
{
    AUTO(char) *path = path_join(tree_location(s->tree), dir);
    AUTO(char) *parent = path_parent(path);
    search_upwards(s, parent);
    const json_t *named = json_object_get(json_object_get(s->entries, parent), path_name(path));

    if (streq(json_text(named), path) && tree_is_empty(s->tree, dir))
        return fail(error, ERROR_INVALID, "%s is a git submodule that was not fetched",
                    text_or(dir, "."));

    /* Git keeps no empty directory, so one in a worktree is a submodule that no file names. */
    if (s->in_worktree && *dir && tree_is_empty(s->tree, dir))
        return fail(error, ERROR_INVALID,
                    "%s is a submodule that was not fetched; fetch it, or list it in " IGNORE_NAME,
                    dir);
    return 0;
}

json_t *submodules_absent(Submodules *s, Ignore *ignore, const char *dir)
{
    AUTO(char) *directory = path_join(tree_location(s->tree), dir);
    search_upwards(s, directory);

    json_t *absent = json_array();
    JSON_EACH_MEMBER(name, path, json_object_get(s->entries, directory)) {
        Error error;
        AUTO(char) *entry = path_join(dir, name);
        AUTO(TreeNode) found = {0};
        AUTO(TreeNode) submodule = {xstrdup(path_below(json_text(path), tree_location(s->tree))),
                                    TREE_DIRECTORY};
        if (tree_resolve(s->tree, entry, &found, &error) < 0 && error.code == ERROR_NOT_FOUND &&
            !ignore_covers(ignore, &submodule))
            json_array_append_new(absent, json_string_nocheck(submodule.path));
    }
    return absent;
}
