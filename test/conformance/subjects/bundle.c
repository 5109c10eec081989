/* The driver of bundles, and a kubelet that runs the playbook of each pod that is created. */

#include "reconcilers/services/drivers/bundle/pod_report.h"
#include "test/conformance/api_server.h"
#include "test/conformance/ledger.h"
#include "test/conformance/subjects/services.h"
#include "test/conformance/trial.h"

/* The peer's state has the number of each pod's job, by the pod's UID. */
static const json_t *job_of(const json_t *pod)
{
    return json_object_get(trial.peer_state, uid_of(pod));
}

static void on_object(const json_t *object)
{
    if (!streq(json_text_at(object, "kind"), "Pod"))
        return;
    if (!job_of(object))
        json_object_set_new(trial.peer_state, uid_of(object),
                            json_integer(job_begin(label_of(object, "bundle-action"))));
    if (is_deleting(object))
        job_stop(json_integer_value(job_of(object)));
}

static json_t *status_for(PeerJobState job)
{
    bool runs = job == PEER_JOB_RUNNING, succeeded = job == PEER_JOB_SUCCEEDED;
    json_t *state = runs ? tree("{'running': {}}")
                         : json_pack("{s{si ss}}", "terminated", "exitCode", !succeeded,
                                     "finishedAt", time_text(clock_wall()).text);
    const char *phase = runs ? "Running" : succeeded ? "Succeeded" : "Failed";
    return json_pack("{ss s[{ss so}]}", "phase", phase, "containerStatuses", "name",
                     BUNDLE_CONTAINER, "state", state);
}

static void on_tick(void)
{
    AUTO(json_t) *objects = json_copy(api_objects());
    const char *path;
    json_t *pod;
    json_object_foreach(objects, path, pod)
        if (job_of(pod) && !list_contains("Succeeded,Failed", json_text_at(pod, "status.phase")))
            api_edit(path, json_pack("{s{ss} so}", "spec", "nodeName", "node", "status",
                                     status_for(job_state(json_integer_value(job_of(pod))))));
}

static void prepare(void)
{
    services_add_source("ServiceBundle", "bundleRef",
                        tree("{'image': 'registry.invalid/db:1', 'clusterRole': 'edit',"
                             " 'startTimeout': '5m', 'timeout': '1h'}"));
}

const Subject BUNDLE_PROVISION = {
    .type = "provision",
    .program = &OPERATOR,
    .peer = &(Peer){.on_object = on_object, .on_tick = on_tick},
    .endings = {.cancelled = "Cancelled/Cancelled",
                .timed_out = "Failed/TimedOut",
                .restored = "Succeeded,Failed/PodLost,Failed/Restored,None"},
    .prepare = prepare,
    .has_intent = services_has_intent,
    .install = services_install_instances,
    .manifest = SERVICE_INSTANCE_MANIFEST,
};
