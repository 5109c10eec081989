/* `lastop run`: the operator. */

#include "base/digest.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/commands.h"
#include "controller/runtime/runner.h"
#include "reconcilers/osm/osm.h"
#include "reconcilers/salt/salt.h"
#include "reconcilers/services/services.h"
#include "server/broker/broker.h"
#include "server/console/console.h"
#include "server/probes.h"
#include "server/webhook.h"

#define RUN_PATH "lastop run"
#define ALL_CONTROLLERS "catalog,osm,salt,services"
#define OBJECT_NAME_MAX 253

typedef struct {
    const char *kubeconfig, *context, *namespace, *namespace_selector, *controllers, *lease;
    const char *metrics_address, *probe_address, *webhook_address;
    const char *console_address, *console_certificate, *console_key;
    const char *log_level, *log_encoding;
    bool leader_elect;
    int concurrency;
    Values source_roots, console_hosts;

    SourceRoots roots; /* parsed from source_roots */
    ServicesOptions services;
    BrokerApiOptions broker;
} Options;

static bool parse(Options *o, int argc, char **argv, int *ret_status)
{
    const Flag flags[] = {
        {"kubeconfig", "FILE", "Else KUBECONFIG, the pod's service account, or ~/.kube/config",
         .text = &o->kubeconfig},
        {"context", "NAME", "The kubeconfig's context to use", .text = &o->context},
        {"operator-namespace", "NAME",
         "Where the Lease and records are kept; else the pod's, or lastop-system",
         .text = &o->namespace},
        {"controllers", "LIST", "Which controllers to run", .text = &o->controllers},
        {"watch-namespace-selector", "SELECTOR", "Serve only the namespaces with these labels",
         .text = &o->namespace_selector},
        {"leader-elect", NULL, "Work only while holding a Lease, so that replicas can stand by",
         .on = &o->leader_elect},
        {"leader-election-id", "NAME",
         "The Lease's name, one for each shard; else it follows from what is served",
         .text = &o->lease, .needs = "--leader-elect"},
        {"concurrent", "N", "Reconciles at once, for each kind", .number = &o->concurrency},
        {"metrics-bind-address", "ADDRESS", "Serve /metrics here, such as :8080",
         .text = &o->metrics_address},
        {"health-probe-bind-address", "ADDRESS", "Serve /healthz and /readyz here, such as :8081",
         .text = &o->probe_address},
        {"log-level", "LEVEL", "debug, info, warn or error", .text = &o->log_level},
        {"log-encoding", "FORMAT", "text or json", .text = &o->log_encoding},

        {"source-root", "NAMESPACE=DIR",
         "Lets the OsmRepositories of a namespace read below a directory; repeats",
         .values = &o->source_roots},
        {"webhook-bind-address", "ADDRESS", "Take git servers' push webhooks here, such as :9292",
         .text = &o->webhook_address},

        {"bundle-roles", "LIST", "The ClusterRoles that a bundle may ask for",
         .text = &o->services.bundle_roles},
        {"broker-namespace", "NAME", "Where the broker API keeps its instances and bindings",
         .text = &o->services.broker_namespace},
        {"broker-bind-address", "ADDRESS", "Serve the Open Service Broker API here, such as :8443",
         .text = &o->broker.address},
        {"broker-credentials", "DIR",
         "Holds the files username and password, which platforms must give",
         .text = &o->broker.credentials_directory},
        {"broker-cert-dir", "DIR",
         "Holds tls.crt and tls.key; without it the broker API is plain HTTP",
         .text = &o->broker.certificate_directory},
        {"broker-bundle-selector", "SELECTOR", "Offer only the ServiceBundles with these labels",
         .text = &o->broker.bundle_selector},
        {"broker-target-selector", "SELECTOR",
         "Let platforms name the namespaces with these labels", .text = &o->broker.target_selector},
        {"broker-idle-timeout", "DURATION",
         "Close a platform's connection that is idle for this long",
         .duration = &o->broker.idle_timeout},

        {"console-bind-address", "ADDRESS", "Serve the web console here, such as :8082",
         .text = &o->console_address},
        {"console-host", "NAME",
         "A name that the console is reached by, besides localhost; repeats",
         .values = &o->console_hosts},
        {"console-tls-cert-file", "FILE", "Serve the console over TLS with this PEM certificate",
         .text = &o->console_certificate},
        {"console-tls-key-file", "FILE", "That certificate's key", .text = &o->console_key},
        {0},
    };
    Usage usage = {RUN_PATH, "Run the operator.", .flags = flags,
                   .examples = "lastop run --leader-elect --health-probe-bind-address=:8081"};
    return command_parse(&usage, argc, argv, ret_status);
}

static bool is_object_name(const char *name)
{
    AUTO(char) *labels = xstrdup(name);
    for (char *rest = labels, *label; (label = strsep(&rest, "."));)
        if (!*label || *label == '-' || ends_with(label, "-") ||
            label[strspn(label, "abcdefghijklmnopqrstuvwxyz0123456789-")])
            return false;
    return strlen(name) <= OBJECT_NAME_MAX;
}

/* "0" is how controller-runtime turns a listener off. */
static bool is_address(const char *address)
{
    return !is_empty(address) && !streq(address, "0");
}

static int check_servers(const Options *o)
{
    if (is_address(o->broker.address) && is_empty(o->broker.credentials_directory))
        return command_misused(RUN_PATH, "--broker-bind-address needs --broker-credentials");
    if (is_address(o->broker.address) && is_empty(o->services.broker_namespace))
        return command_misused(RUN_PATH, "--broker-bind-address needs --broker-namespace");
    if (is_empty(o->console_certificate) != is_empty(o->console_key))
        return command_misused(RUN_PATH,
                               "--console-tls-cert-file and --console-tls-key-file go together");
    ARRAY_EACH(host, o->console_hosts.items, o->console_hosts.count)
        if (!**host || strpbrk(*host, ":/*, "))
            return command_misused(RUN_PATH, "--console-host takes one host name alone, not '%s'",
                                   *host);
    return EXIT_SUCCESS;
}

static int check(Options *o)
{
    if (!log_set_level(o->log_level))
        return command_misused(RUN_PATH, "--log-level takes debug, info, warn or error");
    if (!log_set_encoding(o->log_encoding))
        return command_misused(RUN_PATH, "--log-encoding takes text or json");
    if (o->lease && !is_object_name(o->lease))
        return command_misused(
            RUN_PATH, "--leader-election-id takes a name such as lastop-east, not '%s'", o->lease);

    AUTO(char) *names = xstrdup(o->controllers);
    for (char *rest = names, *name; (name = strsep(&rest, ","));)
        if (!list_contains(ALL_CONTROLLERS, text_trim(name)))
            return command_misused(RUN_PATH, "--controllers takes some of %s, not '%s'",
                                   ALL_CONTROLLERS, name);

    Error error;
    ARRAY_EACH(root, o->source_roots.items, o->source_roots.count)
        if (source_roots_add(&o->roots, *root, &error) < 0)
            return command_misused(RUN_PATH, "--source-root: %s", error.message);
    return check_servers(o);
}

/* Each shard elects a leader of its own. */
static char *lease_name(const Options *o)
{
    if (o->lease)
        return xstrdup(o->lease);
    if (is_empty(o->namespace_selector) && streq(o->controllers, ALL_CONTROLLERS))
        return xstrdup("lastop");
    AUTO(char) *shard = format("%s %s", text_or(o->namespace_selector, ""),
                               streq(o->controllers, ALL_CONTROLLERS) ? "" : o->controllers);
    return format("lastop-%.8s", digest_of(DIGEST_SHA256, shard).hex);
}

static void install_controllers(Manager *manager, Options *o)
{
    if (list_contains(o->controllers, "osm"))
        osm_install(manager, &o->roots);
    o->services.catalog = list_contains(o->controllers, "catalog");
    o->services.instances = list_contains(o->controllers, "services");
    services_install(manager, &o->services);
    if (list_contains(o->controllers, "salt"))
        salt_install(manager);
}

static int install_servers(Manager *manager, Server *server, const KubeConfig *config, Options *o,
                           Error *error)
{
    o->broker.namespace = o->services.broker_namespace;
    ConsoleOptions console = {config,
                              {NULL, o->console_hosts.items, o->console_hosts.count},
                              o->console_certificate,
                              o->console_key};
    if (is_address(o->broker.address) && is_empty(o->broker.certificate_directory))
        log_warn("the broker API has no TLS; see --broker-cert-dir", "address", o->broker.address);

    if (is_address(o->webhook_address) &&
        webhook_serve(server, o->webhook_address, manager, error) < 0)
        return -1;
    if (is_address(o->broker.address) && broker_api_serve(manager, server, &o->broker, error) < 0)
        return -1;
    if (is_address(o->console_address) &&
        console_serve(server, o->console_address, &console, error) < 0)
        return -1;
    if (is_address(o->probe_address) &&
        server_serve(server, o->probe_address, &(Site){PROBE_ROUTES, manager}, error) < 0)
        return -1;
    if (is_address(o->metrics_address))
        return server_serve(server, o->metrics_address, &(Site){METRICS_ROUTES, manager}, error);
    return 0;
}

static int run(Options *o, Error *error)
{
    Stop *stop = command_stop_on_signals();
    AUTO(KubeConfig) config = {0};
    if (kubeconfig_load_for_operator(o->kubeconfig, o->context, &config, error) < 0)
        return -1;

    AUTO(char) *lease = o->leader_elect ? lease_name(o) : NULL;
    const char *namespace =
        text_or(o->namespace, config.in_cluster ? config.namespace : "lastop-system");
    AUTO(Manager) *manager = manager_new(&(ManagerOptions){
        &config, namespace, lease, o->namespace_selector, o->concurrency, reconcile_run});
    AUTO(Server) *server = server_new();
    install_controllers(manager, o);
    if (install_servers(manager, server, &config, o, error) < 0)
        return -1;

    log_info("starting", "version", LASTOP_VERSION, "namespace", namespace, "controllers",
             o->controllers);
    server_start(server);
    return manager_run(manager, stop, error);
}

int command_run(int argc, char **argv)
{
    /* What it comes to own lasts as long as the process. */
    static Options options = {
        .controllers = ALL_CONTROLLERS,
        .concurrency = 8,
        .log_level = "info",
        .log_encoding = "text",
        .services = {.bundle_roles = "edit", .broker_namespace = ""},
        .broker = {.idle_timeout = SERVER_IDLE_TIMEOUT},
    };
    int status;
    if (!parse(&options, argc, argv, &status) || (status = check(&options)) != EXIT_SUCCESS)
        return status;

    Error error;
    if (run(&options, &error) < 0) {
        log_error("cannot go on", "error", error.message);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
