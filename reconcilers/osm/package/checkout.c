#include "reconcilers/osm/package/checkout.h"

#include <fnmatch.h>

#include "base/text.h"
#include "reconcilers/osm/package/ignore.h"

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

int checkout_check_file(const char *path, const char *start, size_t size, Error *error)
{
    size_t length = strlen(LFS_POINTER);
    if (size >= length && size < LFS_POINTER_SIZE_MAX && memcmp(start, LFS_POINTER, length) == 0)
        return fail(error, ERROR_INVALID, "%s is a Git LFS pointer, not the file itself", path);
    return 0;
}
