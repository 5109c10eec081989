/* `lastop provision` and `lastop deprovision`. */

#include <stdio.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/follow.h"
#include "cli/order.h"
#include "controller/runtime/kinds.h"
#include "reconcilers/services/tenant/marketplace.h"
#include "reconcilers/services/tenant/orders.h"

typedef struct {
    Client client;
    Wait wait;
    const char *offering, *plan;
    ParameterFlags parameters;
} Options;

static int choose_plan(const Options *o, const json_t *offering, const json_t **ret, Error *error)
{
    AUTO(json_t) *plans = plans_on_offer(offering);
    if (json_bool_at(offering, "spec.removed") || json_array_size(plans) == 0)
        return fail(error, ERROR_INVALID, "%s is no longer offered", o->offering);
    *ret = !o->plan && json_array_size(plans) == 1 ? json_array_get(plans, 0)
                                                   : json_find(plans, "name", text_or(o->plan, ""));
    if (*ret)
        return 0;

    AUTO(char) *names = json_join(plans, "name", 512);
    return fail(error, ERROR_INVALID, "--plan must be one of: %s", names);
}

static int provision(void *options, Error *error)
{
    const Options *o = options;
    const Client *client = &o->client;
    AUTO(json_t) *offering = NULL;
    const json_t *plan = NULL;
    if (marketplace_find(client->kube, o->offering, &offering, error) < 0 ||
        choose_plan(o, offering, &plan, error) < 0)
        return -1;

    AUTO(json_t) *wanted = object_make((Ref){&SERVICE_INSTANCE, client->namespace, client->name});
    AUTO(json_t) *created = NULL;
    json_put_text(wanted, "spec.offering", o->offering);
    json_put_text(wanted, "spec.plan", json_text_at(plan, "name"));
    if (order_create(client, &o->parameters, offering, plan, &SERVICE_INSTANCE, wanted, &created,
                     error) < 0)
        return -1;
    return follow_creation(client, o->wait, &SERVICE_INSTANCE, created, error);
}

int command_provision(int argc, char **argv)
{
    Options o = {0};
    const Flag flags[] = {
        {"offering", "NAME", "The service, as the marketplace lists it; required",
         .text = &o.offering},
        {"plan", "NAME", "May be left out if there is only one", .text = &o.plan},
        PARAMETER_FLAGS(o.parameters),
        WAIT_FLAGS(o.wait),
        OUTPUT_FLAG(o.client),
        CLUSTER_FLAGS(o.client),
        {0},
    };
    Usage usage = {"lastop provision",
                   "Create a service instance. Passwords, tokens and keys are put in a Secret.",
                   "NAME",
                   &o.client.name,
                   flags,
                   "lastop provision web --offering hello-apb --param replicas=2 --wait"};
    int status;
    if (command_parse(&usage, argc, argv, &status))
        status = o.offering ? client_run(&o.client, &usage, provision)
                            : command_misused(usage.path, "--offering is missing");
    parameter_flags_done(&o.parameters);
    return status;
}

static void advise_unbinding(const Client *client, const json_t *bindings)
{
    JSON_EACH(binding, bindings)
        if (!is_deleting(binding))
            fprintf(stderr, "deprovision waits until you run: lastop unbind %s --name %s -n %s\n",
                    client->name, name_of(binding), client->namespace);
}

static int deprovision(void *options, Error *error)
{
    const Options *o = options;
    const Client *client = &o->client;
    AUTO(json_t) *instance = NULL;
    if (kube_get(client->kube, (Ref){&SERVICE_INSTANCE, client->namespace, client->name}, &instance,
                 error) < 0)
        return -1;
    if (json_bool_at(instance, "spec.deletionProtection"))
        return fail(error, ERROR_INVALID, "%s has spec.deletionProtection; set that to false first",
                    client->name);
    /* Only advice, so it is left out for a user who may not list bindings. */
    AUTO(json_t) *bindings = NULL;
    if (!streq(json_text_at(instance, "spec.deletionPolicy"), "Orphan") &&
        orders_bindings_of(client->kube, client->namespace, client->name, &bindings, error) == 0)
        advise_unbinding(client, bindings);
    return follow_deletion(client, o->wait, &SERVICE_INSTANCE, instance, error);
}

int command_deprovision(int argc, char **argv)
{
    Options o = {0};
    const Flag flags[] = {WAIT_FLAGS(o.wait), OUTPUT_FLAG(o.client), CLUSTER_FLAGS(o.client), {0}};
    Usage usage = {"lastop deprovision",
                   "Delete a service instance. It is deprovisioned once you have unbound it.",
                   "NAME",
                   &o.client.name,
                   flags,
                   "lastop deprovision web --wait"};
    return client_main(&o.client, &usage, argc, argv, deprovision);
}
