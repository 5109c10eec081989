#include "reconcilers/osm/sync/safeguard.h"

#include "base/text.h"

#define NAMES_SHOWN_MAX 480

void veto_done(Veto *veto)
{
    free(veto->message);
}

Digest safeguard_scope(const char *source, const Config *config)
{
    AUTO(char) *extensions = json_print(config->file_extensions);
    AUTO(char) *text = format("%s\n%s\n%s", source, config->target_dir, extensions);
    return digest_of(DIGEST_SHA256, text);
}

bool safeguard_is_mass_removal(size_t instances, size_t instances_before)
{
    return instances > 1 && 2 * instances > instances_before;
}

bool safeguard_needs_approval(const PruneRequest *request)
{
    size_t instances = json_array_size(request->instances);
    return safeguard_is_mass_removal(instances, request->instances_before) ||
           (request->scope_changed && instances + request->packages->count > 0);
}

/* The first of the files that parses as an ops file, or NULL. */
static const char *find_ops_file(Tree *tree, const json_t *paths)
{
    JSON_EACH(path, paths) {
        Error ignored;
        AUTO(Buf) file = buf_make(OPS_SIZE_MAX);
        AUTO(Problems) problems = {0};
        OpsServices services = {0};
        if (tree_read(tree, json_text(path), &file, &ignored) == 0)
            ops_parse(&services, json_text(path), buf_text(&file), file.size, NULL, &problems);
        bool found = services.count > 0;
        ops_services_done(&services);
        if (found)
            return json_text(path);
    }
    return NULL;
}

/* A sign that lastop looks in the wrong place, as a new string, or NULL. */
static char *explain_emptiness(const PruneRequest *request)
{
    const Repository *repository = request->packages->sync->repository;
    size_t packages = request->packages->count;
    if (repository->count == 0 && (packages || repository->services.count == 0))
        return xstrdup("this revision would remove everything, and that must be allowed");
    if (packages && repository->absent_dir)
        return format("%s does not exist, and removing all of it must be allowed",
                      repository->absent_dir);

    const char *missed = json_array_size(request->instances)
                             ? find_ops_file(repository->tree, repository->skipped_files)
                             : NULL;
    if (missed)
        return format(
            "fileExtensions fits no file, not even %s, and removing every instance must be allowed",
            missed);
    return NULL;
}

static char *describe_losses(const PruneRequest *request)
{
    const Prune *packages = request->packages;
    size_t instances = json_array_size(request->instances);
    AUTO(json_t) *ids = json_array();
    for (size_t i = 0; i < packages->count; i++)
        json_array_append_new(ids, json_string(packages->items[i].record->id));

    /* The same names must give the same message, or each run would write status. */
    AUTO(json_t) *sorted =
        json_sorted(instances ? request->instances : ids, NULL, json_compare_texts);
    AUTO(char) *names = json_join(sorted, NULL, NAMES_SHOWN_MAX);
    AUTO(char) *count = format("%zu package%s", packages->count, packages->count == 1 ? "" : "s");
    if (instances == 0)
        return format("%s (%s)", count, names);
    return format("%zu of %zu instances (%s)%s%s", instances,
                  MAX(instances, request->instances_before), names, packages->count ? " and " : "",
                  packages->count ? count : "");
}

Veto safeguard_check(const PruneRequest *request, const char *approval)
{
    const Repository *repository = request->packages->sync->repository;
    const Problem *error = problems_first(&repository->problems, PROBLEM_ERROR);
    if (json_array_size(request->instances) + request->packages->count == 0)
        return (Veto){0};
    if (error || repository->maybe_missing)
        return (Veto){error ? problem_text(error) : xstrdup(repository->maybe_missing)};
    if (request->approved)
        return (Veto){0};

    AUTO(char) *emptiness = request->allow_empty ? NULL : explain_emptiness(request);
    if (!safeguard_needs_approval(request))
        return (Veto){TAKE(emptiness)};
    AUTO(char) *losses = describe_losses(request);
    const char *cause = request->scope_changed
                            ? " after a change of source, path, targetDir or fileExtensions"
                            : "";
    return (Veto){format("%s would be removed%s; to go on, %s%s%s", losses, cause, approval,
                         emptiness ? " ; note that " : "", text_or(emptiness, "")),
                  .held = true};
}
