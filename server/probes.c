#include "server/probes.h"

#include "controller/runtime/manager.h"

/* An outage of the API server is no reason for a restart, and a leader that cannot renew its Lease
 * exits by itself. So answering at all is the check. */
static void serve_health(UNUSED void *manager, UNUSED const Request *request, Response *response)
{
    buf_add_text(&response->body, "ok\n");
}

static void serve_readiness(void *data, UNUSED const Request *request, Response *response)
{
    const Manager *manager = data;
    bool ready = manager->ready;
    response->status = ready ? 200 : 503;
    buf_add_text(&response->body, ready ? "ok\n" : "the caches are not full\n");
}

static void serve_metrics(void *manager, UNUSED const Request *request, Response *response)
{
    response->content_type = "text/plain; version=0.0.4; charset=utf-8";
    manager_render_metrics(manager, &response->body);
}

const Route PROBE_ROUTES[] = {
    {"GET", "/healthz", serve_health}, {"GET", "/readyz", serve_readiness}, {0}};
const Route METRICS_ROUTES[] = {{"GET", "/metrics", serve_metrics}, {0}};
