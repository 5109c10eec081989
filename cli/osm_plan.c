#include <stdio.h>

#include "base/text.h"
#include "cli/osm.h"

#define PATH_SHOWN_MAX 4096

static const char *action_of(const SyncItem *item)
{
    return item->state == ITEM_STALLED   ? "refuse"
           : item->state == ITEM_BLOCKED ? "wait"
                                         : step_name(item->step);
}

/* What only OSM could tell joins what the files told. */
static void add_sync_problems(Problems *problems, const Sync *sync)
{
    for (size_t i = 0; i < sync->count; i++) {
        const SyncItem *item = &sync->items[i];
        if (item->state == ITEM_STALLED && !item->package->problem)
            problems_add(problems, PROBLEM_ERROR, item->package->descriptor_path, 0, "%s: %s",
                         item->package->id, item->message);
    }
}

static json_t *package_json(const Package *package, const SyncItem *item)
{
    json_t *needs = json_array();
    for (size_t i = 0; i < package->dependency_count; i++)
        json_array_append_new(needs, json_string(package->dependencies[i].id));

    return json_pack("{so ss ss so ss* ss*}", "dir",
                     json_clean_string(text_or(package->dir, "."), PATH_SHOWN_MAX), "kind",
                     package_kind_name(package->kind), "id", package->id, "dependsOn", needs,
                     "digest", package->digest, "action", item ? action_of(item) : NULL);
}

static json_t *problems_json(const Problems *problems, Severity severity)
{
    json_t *list = json_array();
    for (size_t i = 0; i < problems->count; i++) {
        const Problem *p = &problems->items[i];
        if (p->severity == severity)
            json_array_append_new(list, json_pack("{ss so* ss}", "path", text_or(p->path, "."),
                                                  "line", p->line ? json_integer(p->line) : NULL,
                                                  "message", p->message));
    }
    return list;
}

static json_t *plan_json(const Workspace *w)
{
    const Repository *repository = w->repository;
    json_t *packages = json_array();
    for (size_t i = 0; i < repository->count; i++)
        if (repository->packages[i]->id)
            json_array_append_new(packages, package_json(repository->packages[i],
                                                         w->sync ? &w->sync->items[i] : NULL));

    return json_pack("{so so so}", "packages", packages, "errors",
                     problems_json(&repository->problems, PROBLEM_ERROR), "warnings",
                     problems_json(&repository->problems, PROBLEM_WARNING));
}

static int width_of(const json_t *packages, const char *key, const char *heading)
{
    size_t width = strlen(heading);
    JSON_EACH(package, packages)
        width = MAX(width, strlen(json_text_at(package, key)));
    return (int)width;
}

static char *needs_text(const json_t *package)
{
    AUTO(Buf) names = buf_make(BUF_UNLIMITED);
    JSON_EACH(id, json_at(package, "dependsOn"))
        buf_printf(&names, "%s%s", names.size ? ", " : "", json_text(id));
    return text_clean(text_or(names.data, "-"), PATH_SHOWN_MAX);
}

static void print_table(const json_t *packages, bool connected)
{
    int action = connected ? (int)strlen("restore  ") : 0;
    int id = width_of(packages, "id", "ID"), dir = width_of(packages, "dir", "DIRECTORY");
    if (json_array_size(packages))
        printf("%-*sKIND  %-*s  %-*s  DEPENDS ON\n", action, connected ? "ACTION" : "", id, "ID",
               dir, "DIRECTORY");

    JSON_EACH(package, packages) {
        AUTO(char) *needs = needs_text(package);
        printf("%-*s%-4s  %-*s  %-*s  %s\n", action, json_text_at(package, "action"),
               json_text_at(package, "kind"), id, json_text_at(package, "id"), dir,
               json_text_at(package, "dir"), needs);
    }
}

static void print_plan(const Workspace *w, const char *output)
{
    AUTO(json_t) *plan = plan_json(w);
    if (streq(output, "json")) {
        json_dumpf(plan, stdout, JSON_INDENT(2));
        putchar('\n');
    } else {
        print_table(json_at(plan, "packages"), w->sync);
        print_problems(&w->repository->problems);
    }
}

int command_osm_plan(int argc, char **argv)
{
    AUTO(Workspace) w = {.owner = OSM_DEFAULT_OWNER};
    const char *output = "text";
    bool strict = false;
    const Flag flags[] = {
        {"connection", "FILE", "Compare with the OSM that this file names",
         .text = &w.connection_file},
        {"owner", "NAME", "The mark of this repository's packages in OSM", .text = &w.owner},
        {"path", "DIR", "Where in the source the config file is", .text = &w.path},
        {"output", "FORMAT", "text or json", 'o', .text = &output},
        {"strict", NULL, "Fail on warnings too", .on = &strict},
        {0},
    };
    Usage usage = {"lastop osm plan",
                   "Show a repository's packages in the order of upload, and its problems.", "DIR",
                   &w.directory, flags};
    int status;
    if (!command_parse(&usage, argc, argv, &status))
        return status;
    if (!streq(output, "text") && !streq(output, "json"))
        return command_misused(usage.path, "--output must be text or json");

    Error error;
    if (workspace_read(&w, &error) < 0 || (w.connection_file && workspace_plan(&w, &error) < 0))
        return command_failed(&error);

    Problems *problems = &w.repository->problems;
    if (w.sync)
        add_sync_problems(problems, w.sync);
    print_plan(&w, output);
    size_t faults = strict ? problems->count : problems_count(problems, PROBLEM_ERROR);
    return faults ? EXIT_FAILURE : EXIT_SUCCESS;
}
