/* What instances and bindings do alike: being accepted, resumed, deleted and polled. */

#include "base/metrics.h"
#include "server/broker/poll.h"
#include "server/broker/routes.h"
#include "server/broker/store.h"

/* For a client that cannot poll. Platforms give up after a minute. */
#define WAIT_TIMEOUT (55 * SECONDS)
#define WAIT_INTERVAL (250 * MILLISECONDS)
#define POLL_AGAIN_SECONDS "2"
#define BINDINGS_LOOKED_AT 100

static Metric polls = {METRIC_COUNTER, "lastop_broker_api_polls_total",
                       "Requests for last_operation, by where the answer came from."};

static int wait_for_end(Call *call, Ticket ticket)
{
    for (Usec deadline = clock_now() + WAIT_TIMEOUT; clock_now() < deadline;) {
        AUTO(Buf) text = {0};
        stop_sleep(kube_stop(call->kube), WAIT_INTERVAL);
        if (store_read_text(call, &text) < 0)
            return -1;
        Span object = {text.data, text.size};
        if (!text.size || ticket_is_outlived(ticket, object))
            return ticket.deletes ? 0 : call_refuse(call, 500, NULL, "it was deleted meanwhile");

        Poll poll = poll_of(object, ticket);
        AUTO(char) *description = scan_string(poll.description);
        if (poll.state == POLL_FAILED)
            return call_refuse(call, 500, NULL, "%s", description);
        if (poll.state == POLL_SUCCEEDED)
            return 0;
    }
    return call_refuse(call, 504, NULL, "it is still running after %s",
                       duration_text(WAIT_TIMEOUT).text);
}

int route_accept(Call *call, const json_t *object)
{
    AUTO(char) *ticket = ticket_print(object);
    if (call_will_poll(call))
        return call_answer(call, 202, json_pack("{ss}", "operation", ticket));
    return wait_for_end(call, ticket_parse(ticket));
}

int route_resume(Call *call, const json_t *object)
{
    AUTO(json_t) *retried = NULL;
    if (call_require_async(call) < 0 ||
        (is_stalled(object) && store_change(call, object, NULL, NULL, &retried) < 0))
        return -1;
    return route_accept(call, retried ?: object);
}

int route_refuse_deleting(Call *call, const json_t *object)
{
    const char *noun = json_at(object, "spec.instanceRef") ? "binding" : "instance";
    /* ConcurrencyError would have the platform wait for something that is not coming. */
    if (is_stalled(object))
        return call_refuse(call, 422, NULL, "deleting the %s failed; it can only be deleted again",
                           noun);
    AUTO(char) *what = format("the %s is being deleted", noun);
    return call_refuse_busy(call, what);
}

/* A resource that only waits, as for an offering that is gone, is not busy and can be deleted. */
static bool is_busy(const json_t *object)
{
    return operation_in(json_at(object, "status")).running ||
           json_int_at(object, "status.observedGeneration") !=
               json_int_at(object, "metadata.generation");
}

/* The deletion would wait for the bindings for ever, and cannot be undone. */
static int refuse_if_bound(Call *call, const json_t *instance)
{
    AUTO(char) *selector = format(BOUND_INSTANCE_LABEL "=%s", name_of(instance));
    AUTO(json_t) *bindings = NULL;
    if (kube_list(call->kube, (Ref){&SERVICE_BINDING, call->api->namespace}, selector,
                  BINDINGS_LOOKED_AT, &bindings, &call->error) < 0)
        return -1;
    JSON_EACH(binding, bindings)
        if (!is_deleting(binding))
            return call_refuse(call, 422, NULL, "the instance still has the binding \"%s\"",
                               json_text_at(binding, "spec.externalID"));
    return 0;
}

static int begin_deletion(Call *call, const json_t *object)
{
    if (call_require_async(call) < 0)
        return -1;
    if (is_busy(object))
        return call_refuse_busy(call, "another operation is running");
    if (json_bool_at(object, "spec.deletionProtection"))
        return call_refuse(call, 422, NULL, "an administrator has protected it from deletion");
    if (call->resource == &SERVICE_INSTANCE && refuse_if_bound(call, object) < 0)
        return -1;

    AUTO(json_t) *deleting = NULL;
    if (store_delete(call, object, &deleting) < 0 || store_sweep(call) < 0)
        return -1;
    return deleting ? route_accept(call, deleting) : 0;
}

int route_delete(Call *call)
{
    static const char *const required[] = {"service_id", "plan_id"};
    for (size_t i = 0; i < COUNT(required); i++)
        if (!*request_query(call->request, required[i]))
            return call_refuse(call, 400, NULL, "%s is missing from the query", required[i]);

    AUTO(json_t) *object = NULL;
    if (store_find(call, &object) < 0)
        return -1;
    if (!object)
        return store_sweep(call) < 0 ? -1 : call_answer(call, 410, NULL);

    int result = is_deleting(object) ? route_resume(call, object) : begin_deletion(call, object);
    return result < 0 ? -1 : call_answer(call, 200, NULL);
}

/* Cloud Foundry fails a manifest's bind if its poll has Retry-After: it compares the header's text
 * with a number. */
static void write_poll(const Request *request, Response *response, Span object, Ticket ticket)
{
    Poll poll = poll_of(object, ticket);
    response->content_type = "application/json";
    poll_print(poll, &response->body);
    if (poll.state == POLL_IN_PROGRESS && call_resource(request) == &SERVICE_INSTANCE)
        response_header(response, "Retry-After", POLL_AGAIN_SECONDS);
}

static char *key_of(const BrokerApi *api, const Request *request)
{
    return format("%s/%s", api->namespace, store_name(call_id(request)).text);
}

void route_poll_cached(void *data, const Request *request, Response *response)
{
    const BrokerApi *api = data;
    Ticket ticket = ticket_parse(request_query(request, "operation"));
    AUTO(char) *key = key_of(api, request);
    AUTO(Object) *cached = cache_get(manager_cache(api->manager, call_resource(request)), key);
    AUTO(char) *text = cached ? object_text(cached) : xstrdup("");

    Span object = span_of(text);
    response->deferred =
        !ticket_is_reflected(ticket, object) || !store_is_addressed(request, object);
    metric_add(&polls, response->deferred ? "source=\"live\"" : "source=\"cache\"", 1);
    if (!response->deferred)
        write_poll(request, response, object, ticket);
}

static bool was_deleted(Call *call, Ticket ticket)
{
    BrokerApi *api = call->api;
    AUTO(char) *key = key_of(api, call->request);
    if (ticket.generation > 0)
        return ticket.deletes;
    return tombstones_has(call->resource == &SERVICE_INSTANCE ? &api->deleted_instances
                                                              : &api->deleted_bindings,
                          key);
}

int route_poll(Call *call)
{
    Ticket ticket = ticket_parse(request_query(call->request, "operation"));
    AUTO(Buf) text = {0};
    if (store_read_text(call, &text) < 0)
        return -1;

    /* A backup gives a resource a new UID and generation, so it is asked about as it is now. */
    Span object = {text.data, text.size};
    bool outlived = ticket_is_outlived(ticket, object);
    if (text.size > 0 && !(outlived && ticket.deletes)) {
        write_poll(call->request, call->response, object, outlived ? (Ticket){0} : ticket);
        call->answered = true;
        return 0;
    }
    if (was_deleted(call, ticket))
        return call_answer(call, 410, NULL);
    return call_refuse(call, 404, NULL, "this id is not known");
}
