/* `lastop marketplace`: the offerings, or one offering's plans and parameters. */

#include <stdio.h>

#include "base/text.h"
#include "cli/client.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "reconcilers/services/catalog/catalog.h"

static char *plan_names(const json_t *offering)
{
    AUTO(Buf) names = buf_make(BUF_UNLIMITED);
    AUTO(json_t) *plans = client_plans(offering);
    JSON_EACH(plan, plans)
        buf_add_item(&names, json_text_at(plan, "name"));
    return buf_steal(&names);
}

/* What `provision --offering` takes: the catalog's name, unless another offering has it too. */
static const char *handle_of(const json_t *offering, const json_t *all)
{
    const char *name = json_text_at(offering, "spec.name");
    JSON_EACH(other, all)
        if (other != offering && streq(json_text_at(other, "spec.name"), name))
            return name_of(offering);
    return name;
}

static void print_offerings(const json_t *offerings)
{
    AUTO(json_t) *table = json_array();
    TABLE_ADD(table, "OFFERING", "PLANS", "BINDABLE", "DESCRIPTION");
    JSON_EACH(offering, offerings) {
        AUTO(char) *plans = plan_names(offering);
        TABLE_ADD(table, handle_of(offering, offerings), plans,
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
    const char *name;
    json_t *property;
    json_object_foreach(json_at(schema, "properties"), name, property) {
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
    AUTO(json_t) *plans = client_plans(offering);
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
    if ((client->name ? client_offering(client, client->name, &found, error)
                      : client_list(client, &SERVICE_OFFERING, &found, error)) < 0)
        return -1;
    for (size_t i = json_array_size(found); i-- > 0;)
        if (json_bool_at(json_array_get(found, i), "spec.removed"))
            json_array_remove(found, i);

    if (client->output)
        output_print(client->output, found);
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
    int status;
    return command_parse(&usage, argc, argv, &status) ? client_run(&client, &usage, show) : status;
}
