/* `lastop marketplace`: the offerings, or one offering's plans and parameters. */

#include <stdio.h>

#include "base/text.h"
#include "cli/client.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "controller/runtime/kinds.h"
#include "reconcilers/services/tenant/marketplace.h"

static void print_offerings(const json_t *offerings)
{
    AUTO(json_t) *table = json_array();
    TABLE_ADD(table, "OFFERING", "PLANS", "BINDABLE", "DESCRIPTION");
    JSON_EACH(offering, offerings) {
        AUTO(json_t) *plans = plans_on_offer(offering);
        AUTO(char) *plan_names = json_join(plans, "name", BUF_UNLIMITED);
        TABLE_ADD(table, marketplace_name(offering, offerings), plan_names,
                  json_bool_at(offering, "spec.bindable") ? "yes" : "no",
                  json_text_at(offering, "spec.description"));
    }
    if (json_array_size(offerings) > 0)
        table_print(table, "", terminal_screen().columns);
    else
        fputs("Nothing is on offer. An administrator can add a ServiceBundle or a ServiceBroker.\n",
              stderr);
}

static void print_parameters(const char *heading, const json_t *schema)
{
    AUTO(json_t) *table = json_array();
    TABLE_ADD(table, heading, "TYPE", "DEFAULT", "DESCRIPTION");
    JSON_EACH_MEMBER(name, property, json_at(schema, "properties")) {
        const json_t *choices = json_at(property, "enum"), *fallback = json_at(property, "default");
        AUTO(char) *type = choices ? json_print(choices)
                                   : xstrdup(text_or(json_text_at(property, "format"),
                                                     json_text_at(property, "type")));
        AUTO(char) *value =
            fallback
                ? json_print(fallback)
                : xstrdup(json_contains(json_at(schema, "required"), name) ? "(required)" : "");
        AUTO(char) *short_type = terminal_line(type, 40);
        AUTO(char) *short_value = terminal_line(value, 40);
        TABLE_ADD(table, name, short_type, short_value,
                  text_or(json_text_at(property, "description"), json_text_at(property, "title")));
    }
    if (json_array_size(table) > 1)
        table_print(table, "  ", terminal_screen().columns);
}

static void print_plans(const json_t *offering)
{
    terminal_print("%s: %s\n", json_text_at(offering, "spec.name"),
                   json_text_at(offering, "spec.description"));
    AUTO(json_t) *plans = plans_on_offer(offering);
    JSON_EACH(plan, plans) {
        terminal_print("\nPlan %s%s: %s\n", json_text_at(plan, "name"),
                       json_is_false(json_at(plan, "free")) ? " (paid)" : "",
                       json_text_at(plan, "description"));
        print_parameters("PARAMETER", json_at(plan, "schemas.create"));
        print_parameters("BIND PARAMETER", json_at(plan, "schemas.bind"));
    }
}

static int show(void *options, Error *error)
{
    const Client *client = options;
    AUTO(json_t) *found = NULL;
    if ((client->name ? marketplace_find(client->kube, client->name, &found, error)
                      : kube_list_all(client->kube, (Ref){&SERVICE_OFFERING}, &found, error)) < 0)
        return -1;
    for (size_t i = json_array_size(found); i-- > 0;)
        if (json_bool_at(json_array_get(found, i), "spec.removed"))
            json_array_remove(found, i);

    if (client->output)
        client_print(client, found);
    else if (client->name)
        print_plans(found);
    else
        print_offerings(found);
    return 0;
}

int command_marketplace(int argc, char **argv)
{
    Client client = {0};
    const Flag flags[] = {
        OUTPUT_FLAG(client), ALL_NAMESPACES_FLAG(client), CLUSTER_FLAGS(client), {0}};
    Usage usage = {"lastop marketplace",
                   "List the services on offer, or show the plans and parameters of one.",
                   "[OFFERING]",
                   &client.name,
                   flags,
                   "lastop marketplace\nlastop marketplace hello-apb"};
    return client_main(&client, &usage, argc, argv, show);
}
