/* `lastop console`: the console on loopback, as the user of the kubeconfig. */

#include <stdio.h>

#include "base/http/url.h"
#include "base/random.h"
#include "base/text.h"
#include "cli/client.h"
#include "cli/commands.h"
#include "server/console/console.h"

typedef struct {
    Client client;
    const char *namespace;
    int port;
} Options;

static int serve(void *options, Error *error)
{
    const Options *o = options;
    Uuid token = random_uuid();
    AUTO(char) *address = format("127.0.0.1:%d", o->port);
    AUTO(Server) *server = server_new();
    int port =
        console_serve(server, address, &(ConsoleOptions){o->client.config, {token.text}}, error);
    if (port < 0)
        return -1;
    server_start(server);

    /* A browser never sends what follows the #, so the token stays out of logs and referrers. */
    AUTO(char) *namespace = url_escape(text_or(o->namespace, ""));
    printf("http://127.0.0.1:%d/%s%s#token=%s\n", port, *namespace ? "?namespace=" : "", namespace,
           token.text);
    fflush(stdout);
    fputs("Open this address. It carries your rights, so keep it to yourself. Ctrl-C stops.\n",
          stderr);
    (void)stop_sleep(o->client.stop, NEVER);
    return 0;
}

int command_console(int argc, char **argv)
{
    Options o = {0};
    const Flag flags[] = {
        {"kubeconfig", "FILE", "Else KUBECONFIG, or ~/.kube/config", .text = &o.client.kubeconfig},
        {"context", "NAME", "The kubeconfig's context to use", .text = &o.client.context},
        {"namespace", "NAME", "The namespace to open on", 'n', .text = &o.namespace},
        {"port", "PORT", "The port on 127.0.0.1; else any free one", .number = &o.port},
        {0},
    };
    Usage usage = {"lastop console", "Serve the web console on this machine, with your own rights.",
                   .flags = flags,
                   .examples = "# Print an address to open in a browser\n"
                               "lastop console\n"
                               "# The same on a fixed port, for one namespace of another cluster\n"
                               "lastop console --port 8082 --context staging -n shop\n"};
    int status;
    if (!command_parse(&usage, argc, argv, &status))
        return status;
    if (o.port > UINT16_MAX)
        return command_misused(usage.path, "--port takes a number up to %d", UINT16_MAX);
    return client_run(&o.client, &usage, serve);
}
