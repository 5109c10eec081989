/* `lastop service`: the instances, or one instance's page. */

#include <stdio.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/follow.h"
#include "cli/terminal.h"
#include "controller/runtime/kinds.h"
#include "reconcilers/services/tenant/orders.h"

#define INDENT "  "

static void add_fact(json_t *table, const char *label, const char *value)
{
    if (*value)
        TABLE_ADD(table, label, value);
}

static void print_identity(const json_t *instance, const json_t *offering)
{
    AUTO(char) *tags = json_join(json_at(offering, "spec.tags"), NULL, BUF_UNLIMITED);
    DisplayState display = display_state_of(instance);

    AUTO(json_t) *table = json_array();
    add_fact(table, "Name:", name_of(instance));
    add_fact(table, "Namespace:", namespace_of(instance));
    add_fact(table, "ID:",
             text_or(json_text_at(instance, "spec.externalID"),
                     text_or(json_text_at(instance, "status.providerID"),
                             json_text_at(instance, "status.id"))));
    add_fact(table, "Offering:",
             text_or(json_text_at(offering, "spec.name"), json_text_at(instance, "spec.offering")));
    add_fact(
        table, "Plan:",
        text_or(json_text_at(instance, "status.plan.name"), json_text_at(instance, "spec.plan")));
    add_fact(table, "Broker:", json_text_at(offering, "spec.brokerRef.name"));
    add_fact(table, "Bundle:", json_text_at(offering, "spec.bundleRef.name"));
    add_fact(table, "Tags:", tags);
    add_fact(table, "Dashboard:", json_text_at(instance, "status.dashboardURL"));
    add_fact(table, "Status:", display.state);
    if (!streq(display.message, json_text_at(instance, "status.lastOperation.description")))
        add_fact(table, "Message:", display.message);
    table_print(table, "", 0);
}

/* `heads` is the number of heading rows. */
static void print_section(const char *title, json_t *owned_table, size_t heads)
{
    AUTO(json_t) *table = owned_table;
    printf("\n%s:%s\n", title, json_array_size(table) > heads ? "" : " none");
    if (json_array_size(table) > heads)
        table_print(table, INDENT, 0);
}

static json_t *operation_table(const json_t *operation)
{
    json_t *table = json_array();
    add_fact(table, "Type:", json_text_at(operation, "type"));
    add_fact(table, "Status:", json_text_at(operation, "state"));
    add_fact(table, "Message:", json_text_at(operation, "description"));
    add_fact(table, "Started:", json_text_at(operation, "startedAt"));
    add_fact(table, "Updated:", json_text_at(operation, "updatedAt"));
    return table;
}

static json_t *binding_table(const json_t *bindings)
{
    json_t *table = json_array();
    TABLE_ADD(table, "NAME", "BINDING NAME", "STATUS", "MESSAGE");
    JSON_EACH(binding, bindings) {
        DisplayState display = display_state_of(binding);
        TABLE_ADD(table, text_or(json_text_at(binding, "spec.workload.name"), "-"),
                  name_of(binding), display.state, display.message);
    }
    return table;
}

static json_t *timeline_table(const json_t *timeline)
{
    json_t *table = json_array();
    JSON_EACH(entry, timeline)
        TABLE_ADD(table, json_text_at(entry, "at"), json_text_at(entry, "description"));
    return table;
}

static json_t *history_table(const json_t *history)
{
    json_t *table = json_array();
    JSON_EACH(operation, history)
        TABLE_ADD(table, json_text_at(operation, "startedAt"), json_text_at(operation, "type"),
                  json_text_at(operation, "state"), json_text_at(operation, "description"));
    return table;
}

static int print_page(const Client *client, const json_t *instance, Error *error)
{
    Ref pinned = {&SERVICE_OFFERING, NULL, json_text_at(instance, "status.offering.name")};
    AUTO(json_t) *offering = NULL;
    AUTO(json_t) *bindings = NULL;
    if ((kube_find(client->kube, pinned, &offering, error) < 0 && error->code != ERROR_DENIED) ||
        orders_bindings_of(client->kube, client->namespace, client->name, &bindings, error) < 0)
        return -1;

    print_identity(instance, offering);
    print_section("Last operation", operation_table(json_at(instance, "status.lastOperation")), 0);
    print_section("Bound apps", binding_table(bindings), 1);
    print_section("Timeline", timeline_table(json_at(instance, "status.lastOperation.timeline")),
                  0);
    print_section("History", history_table(json_at(instance, "status.history")), 0);
    return 0;
}

static void print_list(const Client *client, const json_t *instances)
{
    AUTO(json_t) *table = json_array();
    TABLE_ADD(table, "NAME", "OFFERING", "PLAN", "STATUS", "MESSAGE");
    JSON_EACH(instance, instances) {
        AUTO(char) *key = ref_key(ref_to(&SERVICE_INSTANCE, instance));
        DisplayState display = display_state_of(instance);
        TABLE_ADD(table, client->all_namespaces ? key : name_of(instance),
                  json_text_at(instance, "spec.offering"),
                  json_text_at(instance, "status.plan.name"), display.state, display.message);
    }
    if (json_array_size(instances) > 0)
        table_print(table, "", terminal_screen().columns);
    else
        fprintf(stderr, "No service instances in %s.\n",
                text_or(client->namespace, "any namespace"));
}

static int show(void *options, Error *error)
{
    const Client *client = options;
    Ref ref = {&SERVICE_INSTANCE, client->namespace, client->name};
    AUTO(json_t) *found = NULL;
    if ((client->name ? kube_get(client->kube, ref, &found, error)
                      : kube_list_all(client->kube, ref, &found, error)) < 0)
        return -1;

    if (client->output)
        client_print(client, found);
    else if (client->name)
        return print_page(client, found, error);
    else
        print_list(client, found);
    return 0;
}

int command_service(int argc, char **argv)
{
    Client client = {0};
    const Flag flags[] = {
        OUTPUT_FLAG(client), ALL_NAMESPACES_FLAG(client), CLUSTER_FLAGS(client), {0}};
    Usage usage = {"lastop service",
                   "Show a service instance with its bindings and operations, or list them all.",
                   "[NAME]",
                   &client.name,
                   flags,
                   "lastop service web\nlastop service --all-namespaces"};
    int status;
    if (!command_parse(&usage, argc, argv, &status))
        return status;
    if (client.name && client.all_namespaces)
        return command_misused(usage.path, "a NAME needs a namespace, so it cannot go with -A");
    return client_run(&client, &usage, show);
}
