#include "test/conformance/trial.h"

#include "controller/runtime/finalizer.h"
#include "test/conformance/api_server.h"
#include "test/conformance/clock.h"
#include "test/conformance/ledger.h"
#include "test/conformance/network.h"

/* Longer than lastop awaits the effect of a request to OSM. */
#define QUIET_TIME (12 * SECONDS)
/* Shorter than any time limit of a driver's own. */
#define TIME_LIMIT (3 * MINUTES)

Trial trial;

static Usec last_write_at;

void trial_log(const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    AUTO(char) *text = vformat(pattern, arguments);
    va_end(arguments);
    buf_printf(&trial.log, "    %3d s  %s\n", (int)(clock_elapsed() / SECONDS), text);
}

void violation(const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    AUTO(char) *text = vformat(pattern, arguments);
    va_end(arguments);
    if (!strstr(buf_text(&trial.violations), text))
        buf_add_item(&trial.violations, text);
}

static void edit_resource(json_t *owned_patch)
{
    if (trial.path)
        api_edit(trial.path, owned_patch);
    else
        json_decref(owned_patch);
}

static void stop_operation(void)
{
    bool cancels = trial.scenario->incident == CANCEL;
    Usec timeout = trial.scenario->timeout;
    ledger_note_stop();
    if (trial.subject->stops_by_spec) {
        edit_resource(cancels
                          ? tree("{'spec': {'cancel': true}}")
                          : json_pack("{s{ss}}", "spec", "timeout", duration_text(timeout).text));
        return;
    }
    trial.stop_reason = cancels ? "Cancelled" : NULL;
    trial.deadline = cancels ? 0 : clock_wall() + timeout;
    /* It wakes the reconciler, as a change of the spec would. */
    edit_resource(tree("{'metadata': {'annotations': {'stop': 'now'}}}"));
}

static void cause_incident(void)
{
    switch (trial.scenario->incident) {
    case NO_INCIDENT:
        return;
    case CANCEL:
    case TIMEOUT:
        stop_operation();
        break;
    case BACKUP:
        trial.backup = api_back_up();
        break;
    case ORPHAN:
        edit_resource(tree("{'spec': {'deletionPolicy': 'Orphan'}}"));
        api_delete(trial.path);
        break;
    case DELETE:
        api_delete(trial.path);
        break;
    }
    trial_log("the incident");
}

static void note_milestone(int *milestone, bool is_reached)
{
    if (is_reached && !*milestone)
        *milestone = trial.writes;
}

void trial_note_write(void)
{
    Milestones *milestones = &trial.milestones;
    note_milestone(&milestones->claim, *annotation_of(api_get(trial.path), ID_ANNOTATION));
    note_milestone(&milestones->intent, !milestones->intent && ledger_has_intent());
    note_milestone(&milestones->job, ledger.effects > 0);
    note_milestone(&milestones->end, ledger_ending());
    milestones->last = trial.writes;

    last_write_at = clock_now();
    if (trial.writes == trial.chosen_write)
        cause_incident();
}

static bool is_quiet(void)
{
    return clock_now() > last_write_at + QUIET_TIME && !ledger_has_running_operation();
}

void trial_tick(void)
{
    clock_advance(SECONDS);
    ledger_tick();
    api_tick();
    if (trial.subject->peer->on_tick)
        trial.subject->peer->on_tick();
    if (is_quiet() && network_deliver_late())
        last_write_at = clock_now();
}

bool trial_goes_on(void)
{
    return !trial.crashed && !is_quiet() && clock_elapsed() < TIME_LIMIT;
}

static void restore(bool keeps_sandboxes)
{
    trial_log("restored");
    trial.restored = true;
    ledger_forget_operations();
    api_restore(TAKE(trial.backup), keeps_sandboxes);
    last_write_at = clock_now();
}

static void recover_from_crash(void)
{
    trial_log("crashed");
    for (Usec waited = 0; waited < trial.scenario->downtime; waited += SECONDS)
        trial_tick();
    if (trial.backup)
        restore(true);
    trial.crashed = false;
    last_write_at = clock_now();
}

static void run_program(void)
{
    trial.subject->program->run();
    if (!trial.path && (trial.crashed || !ledger_ending()))
        ledger_forget_operations();
    while (trial_goes_on())
        trial_tick();
}

static void set_up(const Subject *subject)
{
    clock_reset();
    last_write_at = clock_now();
    ledger_open();
    api_open();
    subject->prepare();
    trial.path = subject->manifest ? api_add(tree(subject->manifest)) : NULL;
    if (subject->deletes)
        api_delete(trial.path);
}

void trial_run(const Subject *subject, const Scenario *scenario, int chosen_write)
{
    trial = (Trial){subject,
                    scenario,
                    chosen_write,
                    .peer_state = json_object(),
                    .log = buf_make(BUF_UNLIMITED),
                    .violations = buf_make(BUF_UNLIMITED)};
    set_up(subject);
    if (chosen_write == 0)
        cause_incident();

    run_program();
    if (trial.crashed) {
        recover_from_crash();
        run_program();
    }
    if (trial.backup) {
        restore(false);
        run_program();
    }
    if (trial.writes < chosen_write)
        violation("the write did not come");
    if (clock_elapsed() >= TIME_LIMIT)
        violation("it did not come to rest");
}

void trial_done(void)
{
    network_close();
    api_close();
    ledger_close();
    free(trial.path);
    json_decref(trial.peer_state);
    buf_done(&trial.log);
    buf_done(&trial.violations);
}
