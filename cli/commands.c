#include "cli/commands.h"

#include <stdio.h>

static int command_version(int argc, char **argv)
{
    int status;
    Usage usage = {.path = "lastop version", .summary = "Print the version."};
    if (command_parse(&usage, argc, argv, &status))
        puts("lastop " LASTOP_VERSION);
    return status;
}

const Command COMMANDS[] = {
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
