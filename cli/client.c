#include "cli/client.h"

#include <stdio.h>

#include "base/text.h"
#include "base/yaml/yaml_print.h"
#include "cli/terminal.h"

int client_run(Client *client, const Usage *usage, ClientAction act)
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

int client_main(Client *client, const Usage *usage, int argc, char **argv, ClientAction act)
{
    int status;
    return command_parse(usage, argc, argv, &status) ? client_run(client, usage, act) : status;
}

char *title_of(const json_t *object)
{
    AUTO(char) *kind = text_lower(xstrdup(json_text_at(object, "kind")));
    return format("%s/%s", kind, name_of(object));
}

/* jansson leaves DEL and the C1 controls as they are, and terminals obey some of them. */
static void print_json(const json_t *json)
{
    AUTO(char) *text = json_dumps(json, JSON_INDENT(4) | JSON_SORT_KEYS);
    for (const unsigned char *at = (unsigned char *)text; at && *at; at++)
        if (*at == 0x7f || (*at == 0xc2 && at[1] < 0xa0))
            printf("\\u%04x", *at == 0x7f ? *at : *++at);
        else
            putchar(*at);
    putchar('\n');
}

void client_print(const Client *client, const json_t *json)
{
    AUTO(json_t) *whole = json_is_array(json) ? json_pack("{ss ss sO}", "apiVersion", "v1", "kind",
                                                          "List", "items", json)
                                              : json_incref((json_t *)json);
    json_put(whole, "metadata.managedFields", NULL);
    JSON_EACH(item, json)
        json_put(item, "metadata.managedFields", NULL);

    if (streq(client->output, "json")) {
        print_json(whole);
    } else {
        AUTO(char) *text = yaml_print(whole);
        fputs(text, stdout);
    }
}

void client_report(const Client *client, const json_t *object, const char *what)
{
    if (client->output) {
        client_print(client, object);
        return;
    }
    AUTO(char) *title = title_of(object);
    terminal_print("%s %s\n", title, what);
}
