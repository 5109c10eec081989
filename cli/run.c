/* `lastop run`: the operator. */

#include <sys/resource.h>

#include "base/digest.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/run.h"
#include "controller/runtime/runner.h"
#include "server/probes.h"

#define ALL_CONTROLLERS "catalog,osm,salt,services"
#define OBJECT_NAME_MAX 253

static const Part *const PARTS[] = {&OSM_PART,    &WEBHOOK_PART, &SERVICES_PART,
                                    &BROKER_PART, &SALT_PART,    &CONSOLE_PART};

typedef struct {
    const char *kubeconfig, *context, *namespace, *namespace_selector, *controllers, *lease;
    const char *metrics_address, *probe_address, *log_level, *log_encoding;
    bool leader_elect;
    int concurrency;
} Options;

DEFINE_AUTO(Flag, free)

/* `own` and then each part's flags, as a new array. */
static Flag *all_flags(const Flag *own)
{
    Flag *all = NULL;
    size_t count = 0;
    for (; own->name; own++)
        APPEND(all, count, *own);
    for (size_t i = 0; i < COUNT(PARTS); i++)
        for (const Flag *flag = PARTS[i]->flags; flag && flag->name; flag++)
            APPEND(all, count, *flag);
    APPEND(all, count, (Flag){0});
    return all;
}

static bool parse(Options *o, int argc, char **argv, int *ret_status)
{
    const Flag own[] = {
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
        {0},
    };
    AUTO(Flag) *flags = all_flags(own);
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

static int check(const Options *o)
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

    int status = EXIT_SUCCESS;
    for (size_t i = 0; i < COUNT(PARTS) && status == EXIT_SUCCESS; i++)
        status = PARTS[i]->check ? PARTS[i]->check() : EXIT_SUCCESS;
    return status;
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

/* "0" is how controller-runtime turns a listener off. */
bool run_is_address(const char *address)
{
    return !is_empty(address) && !streq(address, "0");
}

static int serve(const Operator *op, const char *address, const Route *routes, Error *error)
{
    return run_is_address(address) ? server_listen(op->server, address, routes, op->manager, error)
                                   : 0;
}

static int install(const Operator *op, const Options *o, Error *error)
{
    for (size_t i = 0; i < COUNT(PARTS); i++)
        if (PARTS[i]->install && PARTS[i]->install(op, error) < 0)
            return -1;
    if (serve(op, o->probe_address, PROBE_ROUTES, error) < 0)
        return -1;
    return serve(op, o->metrics_address, METRICS_ROUTES, error);
}

/* Each request to a silent peer holds three descriptors, and the usual soft limit is 1,024. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        (void)setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static int run(const Options *o, Error *error)
{
    raise_descriptor_limit();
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
    if (install(&(Operator){manager, server, &config, o->controllers}, o, error) < 0)
        return -1;

    log_info("starting", "version", LASTOP_VERSION, "namespace", namespace, "controllers",
             o->controllers);
    server_start(server);
    return manager_run(manager, stop, error);
}

int command_run(int argc, char **argv)
{
    Options options = {
        .controllers = ALL_CONTROLLERS,
        .concurrency = 8,
        .log_level = "info",
        .log_encoding = "text",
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
