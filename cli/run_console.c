#include "base/text.h"
#include "cli/run.h"
#include "server/console/console.h"

static const char *address;
static Values hosts;
static ConsoleOptions options;

static const Flag flags[] = {
    {"console-bind-address", "ADDRESS", "Serve the web console here, such as :8082",
     .text = &address},
    {"console-host", "NAME", "A name that the console is reached by, besides localhost; repeats",
     .values = &hosts},
    {"console-tls-cert-file", "FILE", "Serve the console over TLS with this PEM certificate",
     .text = &options.certificate_file},
    {"console-tls-key-file", "FILE", "That certificate's key", .text = &options.key_file},
    {0},
};

static int check(void)
{
    if (is_empty(options.certificate_file) != is_empty(options.key_file))
        return command_misused(RUN_PATH,
                               "--console-tls-cert-file and --console-tls-key-file go together");
    for (size_t i = 0; i < hosts.count; i++)
        if (!*hosts.items[i] || strpbrk(hosts.items[i], ":/*, "))
            return command_misused(RUN_PATH, "--console-host takes one host name alone, not '%s'",
                                   hosts.items[i]);
    return EXIT_SUCCESS;
}

static int install(const Operator *op, Error *error)
{
    if (!run_is_address(address))
        return 0;
    options.config = op->config;
    options.hosts = hosts.items;
    options.host_count = hosts.count;
    return console_serve(op->server, address, &options, error) < 0 ? -1 : 0;
}

const Part CONSOLE_PART = {flags, check, install};
