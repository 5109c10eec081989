#include "cli/client.h"

#include <stdio.h>

#include "base/text.h"
#include "base/url.h"
#include "cli/follow.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "reconcilers/services/catalog/catalog.h"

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
    const char *namespace = text_or(client->namespace, text_or(config.namespace, "default"));
    client->namespace = client->all_namespaces ? NULL : namespace;

    int result = act(client, &error);
    fflush(stdout);
    return result < 0 ? command_failed(&error) : EXIT_SUCCESS;
}

int client_list(const Client *client, const Resource *resource, json_t **ret, Error *error)
{
    return kube_list_all(client->kube, (Ref){resource, client->namespace}, ret, error);
}

int client_offering(const Client *client, const char *name, json_t **ret, Error *error)
{
    AUTO(json_t) *all = NULL;
    if (client_list(client, &SERVICE_OFFERING, &all, error) < 0)
        return -1;

    json_t *found = json_find(all, "metadata.name", name);
    if (found) {
        *ret = json_incref(found);
        return 0;
    }
    JSON_EACH(offering, all) {
        if (!streq(json_text_at(offering, "spec.name"), name) ||
            json_bool_at(offering, "spec.removed"))
            continue;
        if (found)
            return fail(error, ERROR_INVALID, "several offerings are called %s; use %s or %s", name,
                        name_of(found), name_of(offering));
        found = offering;
    }
    if (!found)
        return fail(error, ERROR_NOT_FOUND,
                    "nothing called %s is on offer; see 'lastop marketplace'", name);
    *ret = json_incref(found);
    return 0;
}

json_t *client_plans(const json_t *offering)
{
    json_t *plans = json_array();
    JSON_EACH(plan, json_at(offering, "spec.plans"))
        if (!json_bool_at(plan, "removed"))
            json_array_append(plans, plan);
    return plans;
}

int client_bindings(const Client *client, const char *instance, json_t **ret, Error *error)
{
    AUTO(json_t) *all = NULL;
    if (client_list(client, &SERVICE_BINDING, &all, error) < 0)
        return -1;
    *ret = json_array();
    JSON_EACH(binding, all)
        if (streq(json_text_at(binding, "spec.instanceRef.name"), instance))
            json_array_append(*ret, binding);
    return 0;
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
