#include "cli/client.h"

#include <ctype.h>
#include <stdio.h>

#include "base/text.h"
#include "cli/output.h"
#include "cli/terminal.h"

int client_run(Client *client, const Usage *usage, int (*act)(void *options, Error *error))
{
    if (client->output && !streq(client->output, "json") && !streq(client->output, "yaml"))
        return command_misused(usage->path, "--output takes json or yaml");

    Error error;
    AUTO(KubeConfig) config = {0};
    if (kubeconfig_load(client->kubeconfig, client->context, &config, &error) < 0)
        return command_failed(&error);

    client->stop = command_stop_on_signals();
    AUTO(Credentials) *credentials = credentials_new(&config);
    AUTO(Http) *http = http_new(client->stop);
    AUTO(Kube) *kube = kube_new(http, credentials);
    client->kube = kube;
    client->config = &config;
    const char *namespace = text_or(client->namespace, text_or(config.namespace, "default"));
    client->namespace = client->all_namespaces ? NULL : namespace;

    int result = act(client, &error);
    fflush(stdout);
    return result < 0 ? command_failed(&error) : EXIT_SUCCESS;
}

char *title_of(const json_t *object)
{
    char *title = format("%s/%s", json_text_at(object, "kind"), name_of(object));
    for (char *at = title; *at != '/'; at++)
        *at = (char)tolower((unsigned char)*at);
    return title;
}

void client_report(const Client *client, const json_t *object, const char *what)
{
    if (client->output) {
        output_print(client->output, object);
        return;
    }
    AUTO(char) *title = title_of(object);
    terminal_print("%s %s\n", title, what);
}
