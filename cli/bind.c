/* `lastop bind` and `lastop unbind`. */

#include "base/text.h"
#include "cli/commands.h"
#include "cli/follow.h"
#include "cli/order.h"
#include "cli/terminal.h"
#include "controller/runtime/kinds.h"
#include "reconcilers/services/tenant/marketplace.h"
#include "reconcilers/services/tenant/orders.h"

typedef struct {
    Client client;
    Wait wait;
    const char *binding, *app, *secret;
    ParameterFlags parameters;
} Options;

/* "web", "deployment/web" or "sts/web", as a spec's workload. */
static int parse_app(const char *text, json_t **ret, Error *error)
{
    const char *slash = strchr(text, '/');
    AUTO(char) *word = slash ? xstrndup(text, strcspn(text, "./")) : xstrdup("Deployment");
    const Resource *workload = workload_named(word);
    if (!workload)
        return fail(error, ERROR_INVALID, "--app must name a Deployment, StatefulSet or DaemonSet");
    *ret = json_pack("{ss ss}", "kind", workload->kind, "name", slash ? slash + 1 : text);
    return 0;
}

static int bind_instance(void *options, Error *error)
{
    const Options *o = options;
    const Client *client = &o->client;
    AUTO(json_t) *workload = NULL;
    AUTO(json_t) *instance = NULL, *offering = NULL;
    const json_t *plan = NULL;
    if ((o->app && parse_app(o->app, &workload, error) < 0) ||
        kube_get(client->kube, (Ref){&SERVICE_INSTANCE, client->namespace, client->name}, &instance,
                 error) < 0 ||
        orders_check_can_bind(instance, error) < 0 ||
        marketplace_plan_of(client->kube, instance, &offering, &plan, error) < 0)
        return -1;

    AUTO(char) *usual = workload ? format("%s-%s", client->name, json_text_at(workload, "name"))
                                 : xstrdup(client->name);
    AUTO(json_t) *wanted =
        object_make((Ref){&SERVICE_BINDING, client->namespace, text_or(o->binding, usual)});
    AUTO(json_t) *created = NULL;
    json_put_text(wanted, "spec.instanceRef.name", client->name);
    json_put_text(wanted, "spec.secretName", o->secret);
    json_put(wanted, "spec.workload", TAKE(workload));
    if (order_create(client, &o->parameters, offering, plan, &SERVICE_BINDING, wanted, &created,
                     error) < 0 ||
        follow_creation(client, o->wait, &SERVICE_BINDING, created, error) < 0)
        return -1;
    if (o->wait.wanted && !client->output)
        terminal_print("secret/%s has its credentials\n", text_or(o->secret, name_of(created)));
    return 0;
}

int command_bind(int argc, char **argv)
{
    Options o = {0};
    const Flag flags[] = {
        {"app", "[KIND/]NAME",
         "Mount the credentials into this Deployment, StatefulSet or DaemonSet", .text = &o.app},
        {"name", "NAME", "The binding's; else INSTANCE, or INSTANCE-APP", .text = &o.binding},
        {"secret-name", "NAME", "The Secret for the credentials; else the binding's name",
         .text = &o.secret},
        PARAMETER_FLAGS(o.parameters),
        WAIT_FLAGS(o.wait),
        OUTPUT_FLAG(o.client),
        CLUSTER_FLAGS(o.client),
        {0},
    };
    Usage usage = {"lastop bind",
                   "Make credentials for a service instance, in a Secret.",
                   "INSTANCE",
                   &o.client.name,
                   flags,
                   "lastop bind db --app web --wait\n"
                   "lastop bind db --name reports --secret-name reports-db"};
    int status = client_main(&o.client, &usage, argc, argv, bind_instance);
    parameter_flags_done(&o.parameters);
    return status;
}

/* Whether a binding fits --name and --app. */
static bool is_selected(const Options *o, const json_t *workload, const json_t *binding)
{
    const json_t *bound = json_at(binding, "spec.workload");
    if (o->binding && !streq(name_of(binding), o->binding))
        return false;
    return !workload || (json_equal(json_at(bound, "kind"), json_at(workload, "kind")) &&
                         json_equal(json_at(bound, "name"), json_at(workload, "name")));
}

static int unbind_instance(void *options, Error *error)
{
    const Options *o = options;
    const Client *client = &o->client;
    AUTO(json_t) *workload = NULL;
    AUTO(json_t) *bindings = NULL;
    if ((o->app && parse_app(o->app, &workload, error) < 0) ||
        orders_bindings_of(client->kube, client->namespace, client->name, &bindings, error) < 0)
        return -1;

    const json_t *meant = NULL;
    JSON_EACH(binding, bindings) {
        if (!is_selected(o, workload, binding))
            continue;
        if (meant)
            return fail(error, ERROR_INVALID,
                        "%s has several bindings, such as %s and %s; choose with --name or --app",
                        client->name, name_of(meant), name_of(binding));
        meant = binding;
    }
    if (!meant)
        return fail(error, ERROR_NOT_FOUND, "instance %s has no %sbinding", client->name,
                    o->app || o->binding ? "such " : "");
    return follow_deletion(client, o->wait, &SERVICE_BINDING, meant, error);
}

int command_unbind(int argc, char **argv)
{
    Options o = {0};
    const Flag flags[] = {
        {"app", "[KIND/]NAME", "The binding of this app", .text = &o.app},
        {"name", "NAME", "The binding of this name", .text = &o.binding},
        WAIT_FLAGS(o.wait),
        OUTPUT_FLAG(o.client),
        CLUSTER_FLAGS(o.client),
        {0},
    };
    Usage usage = {
        "lastop unbind", "Delete one binding of a service instance, which revokes its credentials.",
        "INSTANCE",      &o.client.name,
        flags,           "lastop unbind db --app web --wait"};
    return client_main(&o.client, &usage, argc, argv, unbind_instance);
}
