/* The driver of brokers, and an asynchronous broker that keeps to the Open Service Broker API. */

#include "test/conformance/ledger.h"
#include "test/conformance/subjects/services.h"
#include "test/conformance/trial.h"

static Reply accepted(void)
{
    return (Reply){202, tree("{'operation': 'task'}")};
}

/* A repeat of the request is answered as the first one stands. */
static Reply provision(const char *id, const json_t *instance)
{
    if (!instance) {
        json_object_set_new(trial.peer_state, id, json_pack("{si}", "job", job_begin("provision")));
        return accepted();
    }
    bool is_done = job_state(json_int_at(instance, "job")) == PEER_JOB_SUCCEEDED;
    return is_done ? (Reply){200, json_object()} : accepted();
}

static Reply deprovision(const char *id, const json_t *instance)
{
    if (!instance)
        return (Reply){410, json_object()};
    job_stop(json_int_at(instance, "job"));
    json_object_del(trial.peer_state, id);
    return (Reply){200, json_object()};
}

static Reply last_operation(const json_t *instance)
{
    if (!instance)
        return (Reply){404, json_object()};
    PeerJobState state = job_state(json_int_at(instance, "job"));
    const char *word = state == PEER_JOB_RUNNING     ? "in progress"
                       : state == PEER_JOB_SUCCEEDED ? "succeeded"
                                                     : "failed";
    return (Reply){200, json_pack("{ss}", "state", word)};
}

/* The peer's state has the instances by id. */
static Reply serve(const Request *request)
{
    const char *rest = request->path + strlen("/v2/service_instances/");
    AUTO(char) *id = xstrndup(rest, strcspn(rest, "/"));
    const json_t *instance = json_object_get(trial.peer_state, id);
    if (streq(request->method, "PUT"))
        return provision(id, instance);
    return streq(request->method, "DELETE") ? deprovision(id, instance) : last_operation(instance);
}

static void prepare(void)
{
    services_add_source("ServiceBroker", "brokerRef",
                        tree("{'url': 'https://broker.invalid:443', 'apiVersion': '2.17',"
                             " 'requestTimeout': '60s', 'timeout': '168h'}"));
}

const Subject BROKER_PROVISION = {
    .type = "provision",
    .program = &OPERATOR,
    .peer = &(Peer){serve},
    .endings = {.cancelled = "Unknown/Cancelled",
                .timed_out = "Failed/TimedOut",
                .restored = "Succeeded,Failed/Restored,None",
                .unanswered = "Failed/NoReply"},
    .prepare = prepare,
    .has_intent = services_has_intent,
    .install = services_install_instances,
    .manifest = SERVICE_INSTANCE_MANIFEST,
};
