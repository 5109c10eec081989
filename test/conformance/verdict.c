#include "test/conformance/verdict.h"

#include "test/conformance/api_server.h"
#include "test/conformance/ledger.h"

/* The ending of an operation that never began. */
#define NONE "None"

/* What the fault alone must lead to. */
static const char *ending_after_fault(const Milestones *clean)
{
    const Endings *endings = &trial.subject->endings;
    Fault fault = trial.scenario->fault;
    int write = trial.chosen_write;
    if (endings->unanswered && write == clean->job && (fault == REPLY_LOST || fault_is_late(fault)))
        return endings->unanswered;
    if (endings->traceless && clean->intent <= write && write <= clean->job &&
        fault != UNREACHABLE && ledger.effects_at_end == 0 && ledger_ending())
        return endings->traceless;

    /* A command waits for a job that it no longer knows as its own, and has no operation for it. */
    bool may_lose_track = !trial.path && fault != NO_FAULT;
    return trial.scenario->job_fails ? "Failed" : may_lose_track ? "Succeeded," NONE : "Succeeded";
}

static char *endings_after_stop(const Milestones *clean)
{
    const Endings *endings = &trial.subject->endings;
    bool cancels = trial.scenario->incident == CANCEL;
    const char *unsent = cancels ? "Cancelled/Cancelled" : "Failed/TimedOut";
    const char *sent = cancels ? endings->cancelled : endings->timed_out;
    if (ledger.ended_before_stop)
        return xstrdup("Succeeded");
    if (trial.chosen_write < clean->intent && ledger.effects == 0 && !trial.scenario->timeout)
        return xstrdup(unsent);
    if (trial.scenario->fault == NO_FAULT || trial.chosen_write > clean->job)
        return xstrdup(sent);

    /* The job is in doubt. */
    return format("%s,Unknown,%s", unsent, text_or(endings->unanswered, sent));
}

/* NULL if any will do. */
static char *endings_allowed(const Milestones *clean)
{
    switch (trial.scenario->incident) {
    case NO_INCIDENT:
        return xstrdup(ending_after_fault(clean));
    case CANCEL:
    case TIMEOUT:
        return endings_after_stop(clean);
    case BACKUP:
        return trial.chosen_write >= clean->end ? xstrdup("Succeeded," NONE)
                                                : xstrdup(trial.subject->endings.restored);
    case DELETE:
    case ORPHAN:
        break;
    }
    return NULL;
}

static void check_ending(const Milestones *clean)
{
    const char *ending = ledger_operation() ? ledger_ending() : NONE;
    if (ledger_has_running_operation())
        violation("an operation never ended");
    if (!ending)
        return;

    AUTO(char) *state = xstrndup(ending, strcspn(ending, "/"));
    AUTO(char) *allowed = endings_allowed(clean);
    if (allowed && !list_contains(allowed, ending) && !list_contains(allowed, state))
        violation("it ended as %s, and not as %s", ending, allowed);
    if (streq(ending, "Cancelled/Cancelled") && ledger.effects > 0 &&
        ledger.effect_state != PEER_JOB_STOPPED)
        violation("it ended as cancelled, but its job went on");
}

static void check_report(const Milestones *clean)
{
    Incident incident = trial.scenario->incident;
    bool reported = trial.subject->program->reports_success();
    bool is_due = starts_with(text_or(ledger_ending(), ""), "Succeeded") ||
                  (incident == BACKUP && trial.chosen_write >= clean->end) ||
                  (incident == NO_INCIDENT && !ledger_operation());
    if (incident == DELETE || incident == ORPHAN) {
        if (api_get(trial.path))
            violation("the resource is not gone");
    } else if (reported && !ledger_job_has_succeeded()) {
        violation("it reports success without a job that has succeeded");
    } else if (is_due && !reported) {
        violation("it does not report its success");
    }
}

/* Only the save of a resource's status tells the observer, so a command has none. */
static void check_observer(void)
{
    JSON_EACH(operation, trial.path ? ledger.operations : NULL) {
        int64_t starts = json_int_at(operation, "starts"), ends = json_int_at(operation, "ends");
        if (starts > 1 || ends > 1 || (starts + ends < 2 && !ledger.observer_may_miss))
            violation("the observer saw the %s start %d and end %d times",
                      json_text_at(operation, "type"), (int)starts, (int)ends);
    }
}

void verdict_judge(const Milestones *clean)
{
    check_ending(clean);
    check_report(clean);
    check_observer();
}
