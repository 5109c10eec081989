/* `lastop osm`: plan, apply and pack. */

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/osm_output.h"
#include "reconcilers/osm/package/archive.h"
#include "reconcilers/osm/workspace/pack.h"
#include "reconcilers/osm/workspace/workspace.h"

/* What plan and apply are given. */
typedef struct {
    Workspace w;
    Values assignments, former_owners, recreate;
} Arguments;

// clang-format off
#define WORKSPACE_FLAGS(a)                                                                         \
    {"path", "DIR", "Where in the source the config file is", .text = &(a).w.path},                \
    {"target-dir", "DIR", "In place of the config's targetDir", .text = &(a).w.target_dir},        \
    {"var", "NAME=VALUE", "For ${NAME} in ops files; repeats", .values = &(a).assignments},        \
    {"secrets", "DIR", "Holds the Secrets that ops files name, as files NAME/KEY",                 \
     .text = &(a).w.secrets_dir},                                                                  \
    {"owner", "NAME", "Its mark in OSM, in place of its git remote and path",                      \
     .text = &(a).w.owner},                                                                        \
    {"take-over-from", "OWNER", "Adopt what has this other mark; repeats",                         \
     .values = &(a).former_owners},                                                                \
    {"allow-empty", NULL, "Let pruning remove everything", .on = &(a).w.allow_empty},              \
    {"approve-prune", NULL, "Let a prune go on that is held for its size or new settings",         \
     .on = &(a).w.approve_prune}
// clang-format on

static void arguments_done(Arguments *a)
{
    workspace_done(&a->w);
    values_done(&a->assignments);
    values_done(&a->former_owners);
    values_done(&a->recreate);
}
DEFINE_AUTO_VALUE(Arguments, arguments_done)

static json_t *array_of(const Values *values)
{
    json_t *array = json_array();
    ARRAY_EACH(value, values->items, values->count)
        json_array_append_new(array, json_string(*value));
    return array;
}

/* Checks the flags' values and completes the workspace. Returns an exit status. */
static int check_arguments(Arguments *a, const char *command)
{
    Workspace *w = &a->w;
    if (w->owner && (strpbrk(w->owner, ",'\"[]") || strlen(w->owner) > OWNER_LENGTH_MAX))
        return command_misused(command, "--owner takes up to %d bytes, without , [ ] or quotes",
                               OWNER_LENGTH_MAX);

    w->variables = json_object();
    for (size_t i = 0; i < a->assignments.count; i++) {
        const char *text = a->assignments.items[i], *equals = strchr(text, '=');
        AUTO(char) *name = xstrndup(text, strcspn(text, "="));
        if (!equals || !*name || json_object_set_new(w->variables, name, json_string(equals + 1)))
            return command_misused(command, "--var takes NAME=VALUE, in UTF-8");
    }
    w->take_over_from = array_of(&a->former_owners);
    w->recreate = array_of(&a->recreate);
    w->tell = live_print;
    w->show_progress = live_show;
    return EXIT_SUCCESS;
}

static void print_plan(const Workspace *w, const json_t *plan, const char *output)
{
    if (streq(output, "json")) {
        json_dumpf(plan, stdout, JSON_INDENT(2));
        putchar('\n');
        return;
    }
    if (streq(output, "dot"))
        plan_print_graph(plan);
    else
        plan_print_table(plan);
    if (streq(output, "github"))
        plan_print_annotations(plan, w->directory);
    else
        print_problems(&w->repository->problems);
}

static int command_plan(int argc, char **argv)
{
    AUTO(Arguments) a = {0};
    Workspace *w = &a.w;
    const char *output = "text";
    bool strict = false;
    const Flag flags[] = {
        {"connection", "FILE", "Compare with the OSM that this file names",
         .text = &w->connection_file},
        WORKSPACE_FLAGS(a),
        {"output", "FORMAT", "text, json, github or dot", 'o', .text = &output},
        {"strict", NULL, "Fail on warnings too", .on = &strict},
        {0},
    };
    Usage usage = {"lastop osm plan",
                   "Show a repository's packages and instances in order, and its problems.",
                   "DIR",
                   &w->directory,
                   flags,
                   "# Check a pull request\n"
                   "lastop osm plan . --strict -o github\n"
                   "# See what a sync would change\n"
                   "lastop osm plan . --connection osm.yaml --owner staging\n"
                   "lastop osm plan . -o dot | dot -Tsvg > graph.svg"};
    int status;
    if (!command_parse(&usage, argc, argv, &status) || (status = check_arguments(&a, usage.path)))
        return status;
    if (!list_contains("text,json,github,dot", output))
        return command_misused(usage.path, "--output must be text, json, github or dot");

    Error error;
    AUTO(json_t) *plan = NULL;
    if (workspace_read(w, command_stop_on_signals(), &error) < 0 ||
        (w->connection_file && workspace_connect(w, &error) < 0) ||
        workspace_preview(w, &plan, &error) < 0)
        return command_failed(&error);

    print_plan(w, plan, output);
    const Problems *problems = &w->repository->problems;
    size_t faults = strict ? problems->count : problems_count(problems, PROBLEM_ERROR);
    return faults ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int apply(Workspace *w)
{
    Error error;
    size_t failures = 0;
    if (workspace_read(w, command_stop_on_signals(), &error) < 0)
        return command_failed(&error);
    if (w->prune && !workspace_has_unique_mark(w))
        return command_misused("lastop osm apply",
                               "--prune needs an --owner that no other repository has, except in a "
                               "git checkout with a remote and without --target-dir or --var");
    print_problems(&w->repository->problems);
    if (w->repository->unreadable)
        return EXIT_FAILURE;
    if (workspace_apply(w, &failures, &error) < 0)
        return command_failed(&error);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int command_apply(int argc, char **argv)
{
    AUTO(Arguments) a = {0};
    Workspace *w = &a.w;
    Usec timeout = 2 * HOURS;
    const Flag flags[] = {
        {"connection", "FILE",
         "Names the OSM and its login, in place of the config's connectionFile",
         .text = &w->connection_file},
        WORKSPACE_FLAGS(a),
        {"prune", NULL, "Delete what has the owner's mark and has left the repository",
         .on = &w->prune},
        {"recreate", "ID", "Destroy this instance and create it anew; repeats",
         .values = &a.recreate},
        {"timeout", "DURATION", "How long to wait for instances", .duration = &timeout},
        {0},
    };
    Usage usage = {
        "lastop osm apply",
        "Bring OSM's packages and instances in line with a repository.",
        "DIR",
        &w->directory,
        flags,
        "lastop osm apply . --connection osm.yaml\n"
        "# One environment of several, removing what has left it\n"
        "lastop osm apply . --connection osm.yaml --target-dir staging --var VIM=lab \\\n"
        "  --owner staging --prune"};
    int status;
    if (!command_parse(&usage, argc, argv, &status) || (status = check_arguments(&a, usage.path)))
        return status;
    if (w->approve_prune && !w->prune)
        return command_misused(usage.path, "--approve-prune needs --prune");
    w->deadline = clock_now() + timeout;
    return apply(w);
}

/* A file appears whole or not at all. A pipe or device is written as it is. */
static int write_archive(const Package *package, Tree *tree, const char *output, Error *error)
{
    if (streq(output, "-"))
        return archive_pack(&package->contents, tree, package->top, STDOUT_FILENO, error);

    struct stat status;
    bool in_place = lstat(output, &status) == 0 && !S_ISREG(status.st_mode);
    AUTO(char) *draft = in_place ? xstrdup(output) : format("%s.%d.part", output, getpid());
    AUTO(Fd) fd = open(draft, O_WRONLY | O_CREAT | O_CLOEXEC | (in_place ? O_TRUNC : O_EXCL), 0666);
    if (fd < 0)
        return fail_errno(error, "cannot write %s", output);

    int result = archive_pack(&package->contents, tree, package->top, fd, error);
    if (result == 0 && !in_place && rename(draft, output) < 0)
        result = fail_errno(error, "cannot write %s", output);
    if (result < 0 && !in_place)
        (void)unlink(draft);
    return result;
}

static int command_pack(int argc, char **argv)
{
    const char *directory = NULL, *output = NULL, *source = NULL;
    const Flag flags[] = {
        {"output", "FILE", "Where to write the tar.gz; - is standard output", 'o', .text = &output},
        {"source", "DIR", "What links may lead to, in place of the enclosing repository",
         .text = &source},
        {0},
    };
    Usage usage = {"lastop osm pack",
                   "Write the archive that a sync would upload for one package.",
                   "DIR",
                   &directory,
                   flags,
                   "lastop osm pack osm-pkgs/web_knf -o web_knf.tar.gz"};
    int status;
    if (!command_parse(&usage, argc, argv, &status))
        return status;
    if (is_empty(output))
        return command_misused(usage.path, "--output is needed");

    Error error;
    AUTO(LocalPackage) local = {0};
    if (local_package_read(&local, directory, source, command_stop_on_signals(), &error) < 0)
        return command_failed(&error);
    print_problems(&local.problems);
    if (local.package->problem)
        return EXIT_FAILURE;
    if (write_archive(local.package, local.tree, output, &error) < 0)
        return command_failed(&error);
    return EXIT_SUCCESS;
}

int command_osm(int argc, char **argv)
{
    static const Command commands[] = {
        {"plan", "Show what a repository holds, its problems, and what would change", command_plan},
        {"apply", "Sync a repository with OSM once", command_apply},
        {"pack", "Write one package's archive", command_pack},
        {0},
    };
    return command_dispatch("lastop osm", commands, argc, argv);
}
