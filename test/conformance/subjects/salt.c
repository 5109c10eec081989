/* Salt's driver, and a salt-api with the claims of contrib/salt/_runners/lastop.py. */

#include "reconcilers/salt/salt.h"
#include "reconcilers/salt/client/survey.h"
#include "test/conformance/api_server.h"
#include "test/conformance/ledger.h"
#include "test/conformance/trial.h"

#define STORE "claims-1"
#define JID "20270115080000000001"

static const char *function_of(const Request *request)
{
    return json_text_at(json_array_get(request->body, 0), "fun");
}

/* The peer's state has the claims by key: the job's number, or null if it was withdrawn. */
static const json_t *claim_of(const char *key)
{
    return json_object_get(trial.peer_state, key);
}

static json_t *result_of(PeerJobState state)
{
    bool failed = state == PEER_JOB_FAILED;
    return json_pack("{sb s{si s{sb} s{s{s{ss sb ss s{} si}}}}}", "success", !failed, "return",
                     "retcode", failed, "lastop", "cutShort", state == PEER_JOB_STOPPED, "data",
                     "master", "test_|-deploy_|-deploy_|-nop", "__id__", "deploy", "result",
                     !failed, "comment", "", "changes", "__run_num__", 0);
}

static json_t *lookup(const char *key)
{
    const json_t *claim = claim_of(key);
    if (!json_is_integer(claim))
        return json_pack("{ss ss}", "store", STORE, "state", claim ? "withdrawn" : "absent");

    PeerJobState state = job_state(json_integer_value(claim));
    bool runs = state == PEER_JOB_RUNNING;
    return json_pack("{ss ss ss so*}", "store", STORE, "jid", JID, "state",
                     runs ? "running" : "finished", "result", runs ? NULL : result_of(state));
}

static json_t *orchestrate(const char *key)
{
    if (!claim_of(key))
        json_object_set_new(trial.peer_state, key, json_integer(job_begin("orchestrate")));
    return json_pack("{ss}", "jid", JID);
}

/* A job gets to the end of its state before it stops, so the answer says that it runs. */
static json_t *stop(const char *key, bool interrupts)
{
    if (!claim_of(key))
        json_object_set_new(trial.peer_state, key, json_null());
    json_t *answer = lookup(key);
    if (interrupts && json_is_integer(claim_of(key)))
        job_stop(json_integer_value(claim_of(key)));
    return answer;
}

/* NULL for a function that this master lacks. */
static json_t *answer_to(const Request *request)
{
    const char *function = function_of(request);
    const json_t *arguments = json_at(json_array_get(request->body, 0), "kwarg");
    const char *key = json_text_at(arguments, "orchestration_jid");
    if (streq(request->path, "/login"))
        return tree("{'token': 'token', 'perms': ['@runner'], 'start': 0, 'expire': 43200}");
    if (streq(function, "lastop.info"))
        return json_pack("{si si ss}", "protocol", 1, "revision", RUNNER_REVISION, "store", STORE);
    if (streq(function, "lastop.orchestrate"))
        return orchestrate(key);
    if (streq(function, "lastop.stop"))
        return stop(key, json_bool_at(arguments, "interrupt"));
    return streq(function, "lastop.lookup") ? lookup(key) : NULL;
}

static Reply serve(const Request *request)
{
    json_t *answer = answer_to(request);
    return answer ? (Reply){200, json_pack("{s[o]}", "return", answer)} : (Reply){500};
}

static bool is_write(const Request *request)
{
    return list_contains("lastop.orchestrate,lastop.stop", function_of(request));
}

static void prepare(void)
{
    api_add_secret("salt", tree("{'username': 'lastop', 'password': 'secret'}"));
    free(api_add(tree("{'apiVersion': 'lastop.dev/v1alpha1', 'kind': 'SaltMaster',"
                      " 'metadata': {'namespace': 'shop', 'name': 'salt'},"
                      " 'spec': {'url': 'https://salt.invalid:8000', 'eauth': 'pam',"
                      " 'secretRef': {'name': 'salt'}}}")));
}

static bool has_intent(const json_t *status)
{
    return json_find(json_at(status, "runnerJobs"), "state", "Starting");
}

const Subject SALT_ORCHESTRATE = {
    .type = "orchestrate",
    .program = &OPERATOR,
    .peer = &(Peer){serve, is_write},
    .endings = {.cancelled = "Cancelled/Cancelled",
                .timed_out = "Failed/TimedOut",
                .restored = "Succeeded,Unknown/Restored"},
    .prepare = prepare,
    .has_intent = has_intent,
    .install = salt_install,
    .manifest = "{'apiVersion': 'lastop.dev/v1alpha1', 'kind': 'SaltOrchestration',"
                " 'metadata': {'namespace': 'shop', 'name': 'deploy'},"
                " 'spec': {'masterRef': {'name': 'salt'},"
                " 'steps': [{'name': 'deploy', 'mods': ['orch.deploy']}]}}",
    .stops_by_spec = true,
};
