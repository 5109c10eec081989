#include "reconcilers/osm/package/package.h"

#include <strings.h>

#include "base/text.h"

void package_free(Package *package)
{
    if (!package)
        return;
    for (size_t i = 0; i < package->dependency_count; i++)
        free(package->dependencies[i].id);
    free(package->dependencies);
    contents_done(&package->contents);
    free(package->dir);
    free(package->top);
    free(package->descriptor_path);
    free(package->problem);
    free(package->id);
    free(package->digest);
    free(package);
}

bool package_is_descriptor_name(const char *name)
{
    const char *ending = strrchr(name, '.') ?: "";
    return (!strcasecmp(ending, ".yaml") || !strcasecmp(ending, ".yml") ||
            !strcasecmp(ending, ".json")) &&
           !ignore_always(name);
}

void package_fail(Package *package, const Problem *problem)
{
    if (!package->problem)
        package->problem = problem_text(problem);
}

const char *package_label(const Package *package)
{
    return package->id ?: text_or(package->dir, ".");
}

int package_descriptor(const Package *package, Descriptor **ret, Error *error)
{
    AUTO(char) *name = contents_descriptor_name(path_name(package->descriptor_path));
    const char *text = contents_find(&package->contents, name)->text;
    return descriptor_parse(text, strlen(text), ret, error);
}
