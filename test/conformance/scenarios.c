#include "test/conformance/scenarios.h"

#include <stdio.h>

#include "test/conformance/verdict.h"

#define FAILURES_SHOWN_MAX 10

static const Scenario CLEAN = {"no fault", AT_THE_START};

static const Scenario *const SCENARIOS[] = {
    &CLEAN,
    &(Scenario){"the job fails", AT_THE_START, .job_fails = true},

    &(Scenario){"a crash before", AT_EACH_WRITE, CRASH_BEFORE},
    &(Scenario){"a crash after", AT_EACH_WRITE, CRASH_AFTER},
    &(Scenario){"down until the job has ended", AROUND_THE_JOB, CRASH_AFTER, .downtime = MINUTES},

    &(Scenario){"no connection", AROUND_THE_JOB, UNREACHABLE},
    &(Scenario){"a lost reply", AT_EACH_WRITE, REPLY_LOST},
    &(Scenario){"a stale cache", AROUND_THE_JOB, REPLY_LOST, .watch_lag = 3 * SECONDS},

    &(Scenario){"late, before the retry", AROUND_THE_JOB, LATE_BEFORE_RETRY},
    &(Scenario){"late, after the retry", AT_EACH_WRITE, LATE_AFTER_RETRY},
    &(Scenario){"late, after the end", AT_EACH_WRITE, LATE_AFTER_END},

    &(Scenario){"cancelled at once", AT_THE_START, NO_FAULT, CANCEL},
    &(Scenario){"cancelled", AT_EACH_STAGE, NO_FAULT, CANCEL},
    &(Scenario){"cancelled in doubt", AROUND_THE_JOB, LATE_AFTER_END, CANCEL},

    &(Scenario){"timed out at once", AT_THE_START, NO_FAULT, TIMEOUT},
    &(Scenario){"timed out", AT_EACH_STAGE, NO_FAULT, TIMEOUT},
    &(Scenario){"timed out in doubt", AROUND_THE_JOB, LATE_AFTER_END, TIMEOUT},
    &(Scenario){"the job hangs", AT_THE_START, NO_FAULT, TIMEOUT, .timeout = 8 * SECONDS},

    &(Scenario){"restored at once", AT_EACH_STAGE, CRASH_AFTER, BACKUP},
    &(Scenario){"restored after the end", AT_EACH_STAGE, NO_FAULT, BACKUP},

    &(Scenario){"let go", AROUND_THE_JOB, NO_FAULT, ORPHAN},
    &(Scenario){"deleted in doubt", AROUND_THE_JOB, LATE_AFTER_END, DELETE},
};

static bool is_chosen(Sweep sweep, const Milestones *clean, int write)
{
    switch (sweep) {
    case AT_THE_START:
        break;
    case AT_EACH_WRITE:
        return write > 0;
    case AT_EACH_STAGE:
        return write > 0 && write <= (clean->end ?: clean->last) &&
               (write <= clean->intent || write >= clean->job);
    case AROUND_THE_JOB:
        return write > 0 &&
               (write == clean->intent || write == clean->job || write == clean->job + 1);
    }
    return write == 0;
}

/* A command has no resource and no cache. A backup leaves out what is being deleted, and one from
 * before the claim holds only the user's manifest, which is a new resource. */
static bool can_happen(const Subject *subject, const Scenario *scenario, const Milestones *clean,
                       int write)
{
    switch (scenario->incident) {
    case NO_INCIDENT:
    case CANCEL:
    case TIMEOUT:
        return subject->manifest || !scenario->watch_lag;
    case BACKUP:
        return subject->manifest && !subject->deletes && write >= clean->claim;
    case DELETE:
        return subject->manifest && !subject->deletes;
    case ORPHAN:
        break;
    }
    return subject->manifest;
}

Milestones scenarios_run_clean(const Subject *subject)
{
    trial_run(subject, &CLEAN, 0);
    Milestones milestones = trial.milestones;
    trial_done();
    return milestones;
}

/* Only the first failure comes with its log. */
static void print_failure(int number)
{
    if (number <= FAILURES_SHOWN_MAX)
        printf("%s, write %d: %s\n%s", trial.scenario->name, trial.chosen_write,
               buf_text(&trial.violations), number == 1 ? buf_text(&trial.log) : "");
}

int scenarios_run_all(const Subject *subject)
{
    int trials = 0, failures = 0;
    Milestones clean = scenarios_run_clean(subject);
    for (size_t i = 0; i < COUNT(SCENARIOS); i++)
        for (int write = 0; write <= clean.last; write++) {
            const Scenario *scenario = SCENARIOS[i];
            if (!is_chosen(scenario->sweep, &clean, write) ||
                !can_happen(subject, scenario, &clean, write))
                continue;
            trials++;
            trial_run(subject, scenario, write);
            verdict_judge(&clean);
            if (trial.violations.size > 0)
                print_failure(++failures);
            trial_done();
        }
    printf("%d writes, %d trials, %d failed\n", clean.last, trials, failures);
    return failures;
}
