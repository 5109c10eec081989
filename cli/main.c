#include <locale.h>
#include <stdio.h>

#include "base/json.h"
#include "base/text.h"
#include "cli/commands.h"

static int command_version(int argc, char **argv)
{
    int status;
    Usage usage = {.path = "lastop version", .summary = "Print the version."};
    if (command_parse(&usage, argc, argv, &status))
        puts("lastop " LASTOP_VERSION);
    return status;
}

int main(int argc, char **argv)
{
    static const Command commands[] = {
        {"osm", "Check, pack and upload OSM packages, with no cluster", command_osm},
        {"run", "Run the operator", command_run},
        {"version", "Print the version", command_version},
        {0},
    };

    /* libarchive encodes names by the locale, and archives must not depend on the caller's. */
    setlocale(LC_CTYPE, "C.UTF-8");
    json_set_alloc_funcs(xmalloc, free);
    json_object_seed(0);

    bool wants_version = argc > 1 && streq(argv[1], "--version");
    int status = wants_version ? command_version(argc - 1, argv + 1)
                               : command_dispatch("lastop", commands, argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("lastop: cannot write the output");
        return EXIT_FAILURE;
    }
    return status;
}
