#include "controller/runtime/manager.h"

#include "base/log.h"
#include "base/metrics.h"
#include "base/text.h"
#include "controller/runtime/election.h"
#include "controller/runtime/process_metrics.h"
#include "controller/status/last_operation.h"

#define SYNC_TIMEOUT (2 * MINUTES)
#define RESYNC_INTERVAL (10 * HOURS)
#define TRIM_INTERVAL (30 * SECONDS)
/* A run may be cut at any instant without harm, so a shutdown does not wait long for one. */
#define SHUTDOWN_GRACE (1 * SECONDS)

typedef struct Source {
    Manager *manager;
    const Resource *resource;
    Cache *cache;
    Informer *informer;
} Source;

typedef struct ExitHook {
    void (*release)(void *data);
    void *data;
} ExitHook;

static void wake_controller(void *controller, const char *key)
{
    controller_wake(controller, key);
}

static void on_namespace(void *data, const Change *change)
{
    const Manager *manager = data;
    if (!change->initial && !(change->before && change->after))
        for (size_t i = 0; i < manager->controller_count; i++)
            controller_resync(manager->controllers[i], object_key(change->after ?: change->before));
}

Manager *manager_new(const ManagerOptions *options)
{
    Manager *m = NEW(Manager, *options, .credentials = credentials_new(options->config),
                     .cancel = stop_new());
    m->http = http_new(m->cancel);
    m->kube = kube_new(m->http, m->credentials);
    m->events = events_new(m->kube);
    m->peers = peers_new(wake_controller);

    m->served_namespaces = NAMESPACE;
    m->served_namespaces.selector = options->namespace_selector;
    m->served_namespaces.metadata_only = true;
    if (!is_empty(options->namespace_selector))
        cache_listen(manager_watch(m, &m->served_namespaces), on_namespace, m);
    return m;
}

void manager_free(Manager *manager)
{
    if (!manager)
        return;
    stop_request(manager->cancel);
    for (size_t i = manager->hook_count; i-- > 0;)
        manager->hooks[i].release(manager->hooks[i].data);
    for (size_t i = 0; i < manager->controller_count; i++)
        controller_free(manager->controllers[i]);
    for (size_t i = 0; i < manager->source_count; i++) {
        cache_free(manager->sources[i]->cache);
        free(manager->sources[i]);
    }
    free(manager->hooks);
    free(manager->controllers);
    free(manager->sources);

    peers_free(manager->peers);
    events_free(manager->events);
    kube_free(manager->kube);
    http_free(manager->http);
    stop_free(manager->cancel);
    credentials_free(manager->credentials);
    free(manager);
}

Cache *manager_cache(const Manager *manager, const Resource *resource)
{
    for (size_t i = 0; i < manager->source_count; i++)
        if (manager->sources[i]->resource == resource)
            return manager->sources[i]->cache;
    return NULL;
}

Cache *manager_watch(Manager *manager, const Resource *resource)
{
    if (!manager_cache(manager, resource))
        APPEND(manager->sources, manager->source_count,
               NEW(Source, manager, resource, cache_new()));
    return manager_cache(manager, resource);
}

Controller *manager_control(Manager *manager, const ControllerSpec *spec)
{
    Cache *cache = manager_watch(manager, spec->resource);
    cache_add_index(cache, &BY_RUNNING);
    cache_expect_changes(cache, operation_runs_in);
    Controller *controller =
        controller_new(manager, cache, spec, manager->options.runner, manager->options.concurrency);
    APPEND(manager->controllers, manager->controller_count, controller);
    return controller;
}

Controller *manager_controller(const Manager *manager, const char *name)
{
    for (size_t i = 0; i < manager->controller_count; i++)
        if (streq(controller_spec(manager->controllers[i])->name, name))
            return manager->controllers[i];
    return NULL;
}

void manager_on_exit(Manager *manager, void (*release)(void *data), void *data)
{
    APPEND(manager->hooks, manager->hook_count, (ExitHook){release, data});
}

static void on_change(void *data, const Change *change)
{
    const Source *source = data;
    const Manager *manager = source->manager;

    /* A controller queues the whole cache when it starts. */
    if (!change->initial)
        for (size_t i = 0; i < manager->controller_count; i++)
            controller_on_change(manager->controllers[i], source->resource, source->cache, change);
}

static int fill_caches(Manager *manager, Error *error)
{
    /* This listener comes last, so that the families' own have run before a reconciler wakes. */
    for (size_t i = 0; i < manager->source_count; i++) {
        Source *source = manager->sources[i];
        cache_listen(source->cache, on_change, source);
        source->informer = informer_start(manager->kube, (Ref){source->resource}, source->cache);
    }

    Usec deadline = clock_now() + SYNC_TIMEOUT;
    for (size_t i = 0; i < manager->source_count; i++)
        while (!cache_is_synced(manager->sources[i]->cache)) {
            if (!stop_sleep(manager->stop, 5 * MILLISECONDS))
                return 0;
            if (clock_now() > deadline)
                return fail(error, ERROR_FAILED, "could not list %s within %s",
                            manager->sources[i]->resource->plural,
                            duration_text(SYNC_TIMEOUT).text);
        }

    manager->ready = true;
    log_info("the caches are full");
    return 0;
}

static void on_won(void *data)
{
    Manager *manager = data;
    manager->leading = true;
    for (size_t i = 0; i < manager->controller_count; i++)
        controller_start(manager->controllers[i]);
}

static void on_lost(void *data)
{
    Manager *manager = data;
    manager->lost_lease = true;
    stop_request(manager->cancel);
    stop_request(manager->stop);
}

/* Without a Lease it leads at once, and returns NULL. */
static Election *start_election(Manager *manager)
{
    const ManagerOptions *options = &manager->options;
    if (!options->lease_name) {
        on_won(manager);
        return NULL;
    }
    return election_start(&(ElectionOptions){manager->credentials, options->namespace,
                                             options->lease_name, manager->http, on_won, on_lost,
                                             manager});
}

static void shut_down(Manager *manager)
{
    Usec deadline = clock_now() + SHUTDOWN_GRACE;
    manager->ready = false;
    for (size_t i = 0; i < manager->controller_count; i++)
        controller_close(manager->controllers[i]);
    for (size_t i = 0; i < manager->controller_count; i++)
        controller_drain(manager->controllers[i], deadline);
    events_flush(manager->events, deadline);

    stop_request(manager->cancel);
    for (size_t i = 0; i < manager->controller_count; i++)
        controller_drain(manager->controllers[i], NEVER);
    for (size_t i = 0; i < manager->source_count; i++)
        informer_free(TAKE(manager->sources[i]->informer));
}

static void maintain_until_stopped(Manager *manager)
{
    Usec resync_at = clock_now() + RESYNC_INTERVAL;
    while (manager->ready && stop_sleep(manager->stop, TRIM_INTERVAL)) {
        http_close_old(manager->http);
        memory_trim();
        if (clock_now() < resync_at)
            continue;
        resync_at += RESYNC_INTERVAL;
        for (size_t i = 0; i < manager->controller_count; i++)
            controller_resync(manager->controllers[i], NULL);
    }
}

int manager_run(Manager *manager, Stop *stop, Error *error)
{
    manager->stop = stop;
    int result = fill_caches(manager, error);
    Election *election = manager->ready ? start_election(manager) : NULL;
    maintain_until_stopped(manager);

    log_info("stopping");
    stop_request(stop);
    shut_down(manager);
    election_free(election);
    if (manager->lost_lease)
        return fail(error, ERROR_FAILED, "lost the Lease %s", manager->options.lease_name);
    return result;
}

Status manager_open_status(const Manager *manager, const Resource *resource, json_t *object)
{
    StatusWriter writer = {manager->kube, manager->events, manager_cache(manager, resource)};
    return status_open(writer, resource, object);
}

bool manager_serves(const Manager *manager, const char *key)
{
    const char *slash = strchr(key, '/');
    if (!slash || is_empty(manager->options.namespace_selector))
        return true;
    AUTO(char) *namespace = xstrndup(key, slash - key);
    return cache_has(manager_cache(manager, &manager->served_namespaces), namespace);
}

void manager_render_metrics(const Manager *manager, Buf *out)
{
    for (size_t i = 0; i < manager->controller_count; i++)
        controller_measure(manager->controllers[i]);
    process_metrics_update();
    metrics_render(out);
}
