#include "reconcilers/salt/orchestration/run.h"

#include "base/text.h"

#define RETRY_MAX (30 * SECONDS)
#define LINK_RECHECK (1 * SECONDS)

Memo *course_track(Course *course, const json_t *job, bool unsent)
{
    return board_track(course->salt->board,
                       &(Tracking){course->r->controller, course->r->key, course->master_key,
                                   json_text_at(job, "key"), json_text_at(job, "jid"), unsent});
}

/* "step 3 of 6", or as much of that as is known. */
static char *ordinal(const char *noun, int64_t number, int64_t count)
{
    if (number == 0)
        return xstrdup(noun);
    return count >= number ? format("%s %ld of %ld", noun, (long)number, (long)count)
                           : format("%s %ld", noun, (long)number);
}

static bool is_only_step(const Course *course)
{
    return !course->move.is_finally && json_array_size(course->steps) == 1;
}

/* What a first step finds out may add more, so their number is not known yet. */
static bool may_grow(const Course *course)
{
    return is_only_step(course) && course->sequence->succeeded;
}

static char *title(const Course *course)
{
    const Move *move = &course->move;
    const char *name =
        text_or(json_text_at(move->step, "description"), json_text_at(move->step, "name"));
    if (is_only_step(course))
        return xstrdup(name);

    size_t count = json_array_size(move->is_finally ? course->finally : course->steps);
    AUTO(char) *place =
        ordinal(move->is_finally ? "finally" : "step", (int64_t)move->index + 1, (int64_t)count);
    return format("%s: %s", place, name);
}

/* `done` of `count` states of the step at hand are. It never falls, and 100 is left to success. */
static int progress(const Course *course, int64_t done, int64_t count)
{
    if (course->move.is_finally || may_grow(course) || (is_only_step(course) && count == 0))
        return NO_PROGRESS;
    int64_t within = count > 0 ? 100 * MIN(done, count) / count : 0;
    int64_t percent =
        (100 * (int64_t)course->move.index + within) / (int64_t)json_array_size(course->steps);
    return (int)MIN(MAX(percent, json_int_at(course->r->status.draft, "lastOperation.progress")),
                    PROGRESS_MAX);
}

void course_describe(Course *course, const char *reason, const char *detail)
{
    AUTO(char) *step = title(course);
    AUTO(char) *text = detail ? format("%s: %s", step, detail) : xstrdup(step);
    operation_describe(&course->r->status, reason, progress(course, 0, 0), text);
}

void course_describe_state(Course *course, const json_t *note, const char *name)
{
    int64_t number = json_int_at(note, "number"), count = json_int_at(note, "count");
    const char *end = json_text_at(note, "end");
    bool alone = is_only_step(course) && !may_grow(course);

    AUTO(char) *place = ordinal(alone ? "step" : "state", number, count);
    AUTO(char) *state = format("%s: %s%s%s", place, name, *end ? " " : "", end);
    AUTO(char) *step = title(course);
    AUTO(char) *text = alone ? xstrdup(state) : format("%s (%s)", step, state);
    operation_describe(&course->r->status, "Running",
                       progress(course, MAX(number - !streq(end, "ended"), 0), count), text);
}

Outcome course_conclude(Course *course, OperationState state, const char *reason,
                        const char *description)
{
    const char *name = state == OPERATION_SUCCEEDED   ? "Succeeded"
                       : state == OPERATION_FAILED    ? "Failed"
                       : state == OPERATION_CANCELLED ? "Cancelled"
                                                      : "Unknown";
    json_put(course->r->status.draft, "stepsOutcome",
             json_pack("{ss ss so}", "state", name, "reason", reason, "description",
                       json_clean_string(description, DESCRIPTION_MAX)));
    return course_go_on(course);
}

Outcome course_await_master(Course *course)
{
    Reconcile *r = course->r;
    const char *name = course->sequence->master;
    if (!course->master)
        return outcome_waiting(r, "MasterNotReady", "SaltMaster %s does not exist", name);
    if (!is_ready(course->master))
        return outcome_waiting(r, "MasterNotReady", "SaltMaster %s is not ready: %s", name,
                               text_or(ready_message(course->master), "it has not been tried yet"));

    /* Its status is from before this process began, or its CRD from an earlier release. */
    if (course->api && !json_at(course->master, "status.runnerRevision"))
        return outcome_waiting(r, "MasterNotReady",
                               "SaltMaster %s has no status.runnerRevision yet; if that lasts, "
                               "apply this release's CRDs",
                               name);
    return outcome_after(outcome_unchanged(), LINK_RECHECK);
}

Outcome course_retry(Course *course, const char *reason)
{
    return outcome_after(outcome_from_error(course->r, reason), RETRY_MAX);
}

Outcome course_go_on(Course *course)
{
    return outcome_after(outcome_of_operation(course->r), 0);
}
