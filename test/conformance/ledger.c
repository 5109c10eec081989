#include "test/conformance/ledger.h"

#include "test/conformance/api_server.h"
#include "test/conformance/trial.h"

#define JOB_TICKS 3

typedef struct {
    PeerJobState state;
    int ticks_left;
    bool is_effect;
} PeerJob;

Ledger ledger;

static PeerJob *jobs;
static size_t job_count;
static bool is_stopping;

void ledger_open(void)
{
    ledger = (Ledger){.operations = json_array()};
    job_count = 0;
    is_stopping = false;
}

void ledger_close(void)
{
    json_decref(ledger.operations);
    free(TAKE(jobs));
}

int job_begin(const char *type)
{
    bool is_effect = streq(type, trial.subject->type);
    trial_log("the peer begins to %s", type);
    if (is_effect && ++ledger.effects > 1)
        violation("a second effect");
    if (is_effect && !ledger.intent_was_stored)
        violation("an effect before its intent was stored");
    if (is_effect && trial.restored && !trial.subject->converges)
        violation("an effect after a restore");
    APPEND(jobs, job_count, (PeerJob){PEER_JOB_RUNNING, JOB_TICKS, is_effect});
    return (int)job_count - 1;
}

PeerJobState job_state(int64_t job)
{
    return jobs[job].state;
}

static void end_job(PeerJob *job, PeerJobState state)
{
    job->state = state;
    if (job->is_effect)
        ledger.effect_state = state;
}

void job_stop(int64_t job)
{
    if (jobs[job].state == PEER_JOB_RUNNING)
        end_job(&jobs[job], PEER_JOB_STOPPED);
}

void ledger_tick(void)
{
    for (size_t i = 0; i < job_count; i++) {
        PeerJob *job = &jobs[i];
        bool hangs = job->is_effect && is_stopping && !ledger_ending();
        bool fails = job->is_effect && trial.scenario->job_fails;
        if (job->state == PEER_JOB_RUNNING && !hangs && --job->ticks_left == 0)
            end_job(job, fails ? PEER_JOB_FAILED : PEER_JOB_SUCCEEDED);
    }
}

bool ledger_job_has_succeeded(void)
{
    return ledger.effect_state == PEER_JOB_SUCCEEDED;
}

static json_t *note_operation(const Operation *operation)
{
    if (!json_find(ledger.operations, "id", operation->id))
        json_array_append_new(ledger.operations,
                              json_pack("{ss ss}", "id", operation->id, "type", operation->type));
    json_t *entry = json_find(ledger.operations, "id", operation->id);
    AUTO(char) *ending = format("%s/%s", operation_state_name(operation->state), operation->reason);
    const char *earlier = json_text_at(entry, "ending");
    if (*earlier && !streq(earlier, ending))
        violation("an operation that had ended as %s became %s", earlier, ending);
    if (*earlier || operation->running)
        return entry;

    trial_log("the %s ends as %s: %s", operation->type, ending, operation->description);
    json_put_text(entry, "ending", ending);
    if (entry == ledger_operation())
        ledger.effects_at_end = ledger.effects;
    if (operation->state == OPERATION_SUCCEEDED && streq(operation->type, trial.subject->type) &&
        !ledger_job_has_succeeded())
        violation("a success without a job that has succeeded");
    return entry;
}

void ledger_note_status(const json_t *status)
{
    const json_t *history = json_at(status, "history");
    for (size_t i = json_array_size(history); i-- > 0;) {
        Operation earlier = operation_from(json_array_get(history, i));
        note_operation(&earlier);
    }
    Operation last = operation_in(status);
    if (*last.id)
        note_operation(&last);
}

void ledger_note_transition(Transition transition, const Operation *operation)
{
    json_t *entry = note_operation(operation);
    bool starts = transition == TRANSITION_STARTED;
    const char *count = starts ? "starts" : "ends";
    json_put(entry, count, json_integer(json_int_at(entry, count) + 1));
    json_put(entry, starts ? "started_in" : "ended_in", json_integer(trial.writes));
}

void ledger_note_stop(void)
{
    is_stopping = true;
    ledger.ended_before_stop = ledger_job_has_succeeded();
}

void ledger_forget_operations(void)
{
    json_array_clear(ledger.operations);
}

const json_t *ledger_operation(void)
{
    return json_find(ledger.operations, "type", trial.subject->type);
}

const char *ledger_ending(void)
{
    return json_string_value(json_at(ledger_operation(), "ending"));
}

bool ledger_has_running_operation(void)
{
    return json_find(ledger.operations, "ending", "");
}

bool ledger_has_intent(void)
{
    const json_t *status =
        trial.path ? json_at(api_get(trial.path), "status") : ledger.status_in_memory;
    return operation_in(status).running && trial.subject->has_intent(status);
}
