#include <locale.h>
#include <stdio.h>

#include "base/file.h"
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

static int command_man(int argc, char **argv);

static const Command COMMANDS[] = {
    {"watch", "Show every operation, live", command_watch},
    {"console", "Serve the web console on this machine", command_console},
    {"marketplace", "List the services on offer", command_marketplace},
    {"provision", "Create a service instance", command_provision},
    {"service", "Show a service instance and its bindings", command_service},
    {"bind", "Make credentials for an instance, and give them to an app", command_bind},
    {"unbind", "Revoke a binding's credentials", command_unbind},
    {"deprovision", "Delete a service instance", command_deprovision},
    {"logs", "Print the log of a running or failed bundle", command_logs},
    {"osm", "Check, pack and upload OSM packages, with no cluster", command_osm},
    {"run", "Run the operator", command_run},
    {"completion", "Print a shell's completion script", command_completion},
    {"man", "Print the manual page", command_man},
    {"version", "Print the version", command_version},
    {0},
};

static int command_man(int argc, char **argv)
{
    return man_print(COMMANDS, argc, argv);
}

/* As with kubectl, the common flags may come before the command. */
static void move_command_first(int argc, char **argv)
{
    int at = 1;
    while (at < argc && argv[at][0] == '-')
        at += list_contains("-n,--namespace,--context,--kubeconfig,-o,--output", argv[at]) ? 2 : 1;
    if (at < argc) {
        char *command = argv[at];
        memmove(argv + 2, argv + 1, (at - 1) * sizeof *argv);
        argv[1] = command;
    }
}

static int dispatch(int argc, char **argv)
{
    static char version[] = "version";
    if (streq(path_name(argv[0]), "kubectl_complete-lastop"))
        return completion_answer(COMMANDS, argc - 1, argv + 1);
    if (argc > 1 && streq(argv[1], "__complete"))
        return completion_answer(COMMANDS, argc - 2, argv + 2);
    if (argc > 1 && streq(argv[1], "--version"))
        argv[1] = version;

    move_command_first(argc, argv);
    return command_dispatch("lastop", COMMANDS, argc, argv);
}

int main(int argc, char **argv)
{
    /* libarchive encodes names by the locale, and archives must not depend on the caller's. */
    setlocale(LC_CTYPE, "C.UTF-8");
    memory_tune();
    json_set_alloc_funcs(xmalloc, free);
    json_object_seed(0);

    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("lastop: cannot write the output");
        return EXIT_FAILURE;
    }
    return status;
}
