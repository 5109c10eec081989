#include "reconcilers/osm/repository/repository.h"

#include "base/text.h"

void repository_free(Repository *repository)
{
    if (!repository)
        return;
    for (size_t i = 0; i < repository->count; i++)
        package_free(repository->packages[i]);
    free(repository->packages);
    ops_services_done(&repository->services);
    free(repository->maybe_missing);
    free(repository->absent_dir);
    json_decref(repository->skipped_files);
    config_done(&repository->config);
    problems_done(&repository->problems);
    free(repository);
}

void repository_suspect_missing(Repository *repository, const char *pattern, ...)
{
    if (!repository->maybe_missing)
        repository->maybe_missing = FORMAT_ARGUMENTS(pattern);
}

int repository_list(const PackageReader *reader, const char *dir, int depth, TreeListing *listing,
                    Error *error)
{
    if (depth > REPOSITORY_DEPTH_MAX)
        return fail(error, ERROR_INVALID, "%s is nested deeper than %d levels", dir,
                    REPOSITORY_DEPTH_MAX);
    if (ignore_list(reader->ignore, dir, listing, error) < 0)
        return -1;
    return listing->count ? 0 : submodules_check_empty(reader->submodules, dir, error);
}

const Package *repository_find(const Repository *repository, PackageKind kind, const char *id)
{
    for (size_t i = 0; i < repository->count; i++) {
        const Package *package = repository->packages[i];
        if (package->id && package->kind == kind && streq(package->id, id))
            return package;
    }
    return NULL;
}

Digest repository_digest(const Repository *repository)
{
    AUTO(Hasher) *hasher = hasher_new(DIGEST_SHA256);
    for (size_t i = 0; i < repository->count; i++) {
        const Package *package = repository->packages[i];
        AUTO(char) *line = format("%s %s\n", package->digest ?: package->problem, package->dir);
        hasher_add(hasher, line, strlen(line));
    }
    for (size_t i = 0; i < repository->services.count; i++) {
        AUTO(char) *spec = json_print(repository->services.items[i].spec);
        hasher_add(hasher, spec, strlen(spec));
    }
    return hasher_finish(hasher);
}
