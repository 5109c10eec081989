#include "reconcilers/osm/checkout.h"

#include <fnmatch.h>

#include "base/text.h"
#include "base/unicode.h"
#include "reconcilers/osm/ignore.h"

#define LFS_POINTER "version https://git-lfs.github.com/spec/"
#define LFS_POINTER_SIZE_MAX 1024

bool checkout_is_litter(const char *name)
{
    static const char *const patterns[] = {
        ".gitignore", ".gitattributes", ".gitmodules", ".gitkeep",    IGNORE_NAME,     ".DS_Store",
        "._*",        "__MACOSX",       "Thumbs.db",   "desktop.ini", ".idea",         ".vscode",
        "*~",         ".*.sw[a-p]",     "#*#",         ".#*",         "..[0-9][0-9]*", "..data*",
    };
    for (size_t i = 0; i < COUNT(patterns); i++)
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    return false;
}

json_t *checkout_submodules(Tree *tree)
{
    Error ignored;
    json_t *paths = json_array();
    AUTO(Buf) file = buf_make(MIB);
    if (tree_read(tree, ".gitmodules", &file, &ignored) < 0)
        return paths;

    AUTO(char) *lines = unicode_plain_text(buf_text(&file), file.size);
    char *rest = lines;
    for (char *value; (value = strsep(&rest, "\n"));) {
        char *key = strsep(&value, "=");
        if (value && streq(text_trim(key), "path"))
            json_array_append_new(paths, json_string(text_trim(value)));
    }
    return paths;
}

int checkout_check_directory(const json_t *submodules, const char *path, const TreeListing *listing,
                             Error *error)
{
    if (listing->count == 0 && json_contains(submodules, path))
        return fail(error, ERROR_INVALID, "%s is a git submodule that was not fetched", path);
    return 0;
}

int checkout_check_file(const char *path, const char *start, size_t size, Error *error)
{
    size_t length = strlen(LFS_POINTER);
    if (size >= length && size < LFS_POINTER_SIZE_MAX && memcmp(start, LFS_POINTER, length) == 0)
        return fail(error, ERROR_INVALID, "%s is a Git LFS pointer, not the file itself", path);
    return 0;
}
