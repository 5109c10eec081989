#include "reconcilers/osm/workspace/pack.h"

#include "base/text.h"
#include "reconcilers/osm/package/read.h"
#include "reconcilers/osm/repository/config.h"

void local_package_done(LocalPackage *local)
{
    package_free(local->package);
    problems_done(&local->problems);
    tree_free(local->tree);
}

int local_package_read(LocalPackage *local, const char *directory, const char *source,
                       const Stop *stop, Error *error)
{
    AUTO(char) *real = realpath(directory, NULL);
    if (!real)
        return fail_errno(error, "cannot open %s", directory);

    AUTO(char) *enclosing = path_find_upwards(real, ".git") ?: path_find_upwards(real, CONFIG_NAME);
    if (tree_open(source ?: enclosing ?: real, stop, &local->tree, error) < 0)
        return -1;
    const char *dir = path_below(real, tree_location(local->tree));
    if (!dir)
        return fail(error, ERROR_INVALID, "%s is not inside %s", directory, source);

    AUTO(PackageReader) reader = package_reader_make(local->tree, &local->problems, false);
    AUTO(TreeListing) listing = {0};
    if (ignore_list(reader.ignore, dir, &listing, error) < 0)
        return -1;
    Package *package = local->package = package_read(&reader, dir, &listing);
    if (!package)
        return fail(error, ERROR_NOT_FOUND, "%s holds no descriptor", real);
    replace_string(&package->top, xstrdup(text_or(path_name(real), package->top)));
    return 0;
}
