#include "reconcilers/osm/package/graph.h"

#include "base/text.h"

#define CYCLE_TEXT_MAX 1024

typedef enum {
    UNSEEN,
    ON_PATH,
    PLACED,
} Visit;

/* A depth-first search. A package's `position` is its index in `visits` until the search ends. */
typedef struct {
    Visit *visits;
    Package **path, **order;
    size_t depth, placed;
    Problems *problems;
} Search;

static int compare_ids(const void *left, const void *right)
{
    const Package *a = *(Package *const *)left, *b = *(Package *const *)right;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    return strcmp(text_or(a->id, ""), text_or(b->id, ""));
}

static int compare_packages(const void *left, const void *right)
{
    const Package *a = *(Package *const *)left, *b = *(Package *const *)right;
    return compare_ids(left, right) ?: strcmp(a->dir, b->dir);
}

static void fail_duplicate(Package *package, const Package *other, Problems *problems)
{
    if (package->duplicate)
        return;
    package->duplicate = true;
    package_fail(package, problems_add(problems, PROBLEM_ERROR, package->descriptor_path,
                                       package->id_line, "duplicate %s id %s: %s has it too",
                                       package_kind_name(package->kind), package->id, other->dir));
}

static void find_duplicates(Package **sorted, size_t count, Problems *problems)
{
    for (size_t i = 1; i < count; i++) {
        if (sorted[i]->id && compare_ids(&sorted[i - 1], &sorted[i]) == 0) {
            fail_duplicate(sorted[i - 1], sorted[i], problems);
            fail_duplicate(sorted[i], sorted[i - 1], problems);
        }
    }
}

/* A package that is not found may be one whose descriptor could not be read. */
static void link_dependencies(Package *package, Package **sorted, size_t count, bool ids_known,
                              Problems *problems)
{
    ARRAY_EACH(dependency, package->dependencies, package->dependency_count) {
        const Package *key = &(Package){.kind = dependency->kind, .id = dependency->id};
        Package **found = bsearch(&key, sorted, count, sizeof *sorted, compare_ids);
        if (found)
            dependency->package = *found;
        else if (ids_known)
            problems_add(problems, PROBLEM_WARNING, package->descriptor_path, dependency->line,
                         "%s needs the %s %s, which is not in this repository", package->id,
                         package_kind_name(dependency->kind), dependency->id);
    }
}

static void fail_cycle(Search *s, const Package *first)
{
    size_t start = s->depth - 1;
    while (s->path[start] != first)
        start--;

    AUTO(Buf) names = buf_make(CYCLE_TEXT_MAX);
    for (size_t i = start; i < s->depth; i++)
        buf_printf(&names, "%s -> ", s->path[i]->id);
    for (size_t i = start; i < s->depth; i++) {
        Package *member = s->path[i];
        if (!member->problem)
            package_fail(member, problems_add(s->problems, PROBLEM_ERROR, member->descriptor_path,
                                              member->id_line, "dependency cycle: %s%s",
                                              buf_text(&names), first->id));
    }
}

static void place(Search *s, Package *package)
{
    Visit *visit = &s->visits[package->position];
    if (*visit == ON_PATH && !package->problem)
        fail_cycle(s, package);
    if (*visit != UNSEEN)
        return;

    *visit = ON_PATH;
    s->path[s->depth++] = package;
    for (size_t i = 0; i < package->dependency_count; i++)
        if (package->dependencies[i].package)
            place(s, package->dependencies[i].package);
    s->depth--;
    *visit = PLACED;
    s->order[s->placed++] = package;
}

static void search_done(Search *s)
{
    free(s->visits);
    free(s->path);
    free(s->order);
}
DEFINE_AUTO_VALUE(Search, search_done)

bool graph_build(Package **packages, size_t count, Problems *problems)
{
    if (count == 0)
        return true;
    qsort(packages, count, sizeof *packages, compare_packages);
    find_duplicates(packages, count, problems);
    bool ids_known = true;
    for (size_t i = 0; i < count; i++)
        ids_known &= packages[i]->id != NULL;
    for (size_t i = 0; i < count; i++) {
        packages[i]->position = i;
        link_dependencies(packages[i], packages, count, ids_known, problems);
    }

    AUTO(Search) s = {xcalloc(count, sizeof(Visit)), xcalloc(count, sizeof *packages),
                      xcalloc(count, sizeof *packages), .problems = problems};
    for (size_t i = 0; i < count; i++)
        place(&s, packages[i]);
    for (size_t i = 0; i < count; i++) {
        packages[i] = s.order[i];
        packages[i]->position = i;
    }
    return ids_known;
}
