#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/osm.h"
#include "reconcilers/osm/package/archive.h"
#include "reconcilers/osm/package/checkout.h"

static bool holds(const char *directory, const char *name)
{
    AUTO(char) *path = path_join(directory, name);
    return access(path, F_OK) == 0;
}

/* The git checkout that holds the package, or else the nearest directory with a config file. */
static char *find_source(const char *package)
{
    static const char *const signs[] = {".git", CONFIG_NAME};
    for (size_t i = 0; i < COUNT(signs); i++)
        for (AUTO(char) *at = xstrdup(package); *at; replace_string(&at, path_parent(at)))
            if (holds(at, signs[i]))
                return TAKE(at);
    return NULL;
}

static int open_source(const char *directory, const char *source, Tree **ret, char **ret_dir,
                       Error *error)
{
    AUTO(char) *package = realpath(directory, NULL);
    if (!package)
        return fail_errno(error, "cannot open %s", directory);

    AUTO(char) *found = source ? xstrdup(source) : find_source(package);
    AUTO(Tree) *tree = NULL;
    if (tree_open(found ?: package, command_stop_on_signals(), &tree, error) < 0)
        return -1;
    const char *dir = path_below(package, tree_location(tree));
    if (!dir)
        return fail(error, ERROR_INVALID, "%s is not inside %s", directory, source);

    *ret_dir = xstrdup(dir);
    *ret = TAKE(tree);
    return 0;
}

static int read_package(Tree *tree, const char *dir, Problems *problems, Package **ret,
                        Error *error)
{
    AUTO(Submodules) *submodules = submodules_new(tree);
    AUTO(TreeListing) listing = {0};
    AUTO(Ignore) *ignore = ignore_new(tree);
    if (ignore_list(ignore, dir, &listing, error) < 0)
        return -1;

    Package *package =
        package_read(&(PackageReader){tree, submodules, ignore, problems}, dir, &listing);
    AUTO(char) *whole = path_join(tree_location(tree), dir);
    if (!package)
        return fail(error, ERROR_NOT_FOUND, "%s holds no descriptor", whole);
    replace_string(&package->top, xstrdup(text_or(path_name(whole), package->top)));
    *ret = package;
    return 0;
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

int command_osm_pack(int argc, char **argv)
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
    AUTO(Tree) *tree = NULL;
    AUTO(char) *dir = NULL;
    AUTO(Problems) problems = {0};
    AUTO(Package) *package = NULL;
    if (open_source(directory, source, &tree, &dir, &error) < 0 ||
        read_package(tree, dir, &problems, &package, &error) < 0)
        return command_failed(&error);

    print_problems(&problems);
    if (package->problem)
        return EXIT_FAILURE;
    return write_archive(package, tree, output, &error) < 0 ? command_failed(&error) : EXIT_SUCCESS;
}
