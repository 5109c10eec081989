#include "reconcilers/salt/orchestration/run.h"

#include "base/text.h"

bool run_step_is_restored(const SequenceRun *run)
{
    return !run->next.is_finally && json_bool_at(run->r->status.draft, "restored");
}

/* "step 3 of 6", or as much of that as is known. */
static char *ordinal(const char *noun, int64_t number, int64_t count)
{
    if (number == 0)
        return xstrdup(noun);
    return count >= number ? format("%s %ld of %ld", noun, (long)number, (long)count)
                           : format("%s %ld", noun, (long)number);
}

static bool is_only_step(const SequenceRun *run)
{
    return !run->next.is_finally && json_array_size(run->sequence->steps) == 1;
}

/* What a first step finds out may add more steps, so their number is not known yet. */
static bool may_grow(const SequenceRun *run)
{
    return is_only_step(run) && run->sequence->succeeded;
}

static char *title(const SequenceRun *run)
{
    const NextAction *next = &run->next;
    const char *name =
        text_or(json_text_at(next->step, "description"), json_text_at(next->step, "name"));
    if (is_only_step(run))
        return xstrdup(name);

    size_t count =
        json_array_size(next->is_finally ? run->sequence->finally : run->sequence->steps);
    AUTO(char) *place =
        ordinal(next->is_finally ? "finally" : "step", (int64_t)next->index + 1, (int64_t)count);
    return format("%s: %s", place, name);
}

/* The operation's percentage, when `done` of the current step's `count` states have ended. It never
 * falls, and only success makes it 100. */
static int progress(const SequenceRun *run, int64_t done, int64_t count)
{
    if (run->next.is_finally || may_grow(run) || (is_only_step(run) && count == 0))
        return NO_PROGRESS;
    int64_t within = count > 0 ? 100 * MIN(done, count) / count : 0;
    int64_t percent =
        (100 * (int64_t)run->next.index + within) / (int64_t)json_array_size(run->sequence->steps);
    return (int)MIN(MAX(percent, json_int_at(run->r->status.draft, "lastOperation.progress")),
                    PROGRESS_MAX);
}

void run_describe(SequenceRun *run, const char *reason, const char *detail)
{
    AUTO(char) *step = title(run);
    AUTO(char) *text = detail ? format("%s: %s", step, detail) : xstrdup(step);
    operation_describe(&run->r->status, reason, progress(run, 0, 0), text);
}

void run_describe_state(SequenceRun *run, const json_t *note, const char *name)
{
    int64_t number = json_int_at(note, "number"), count = json_int_at(note, "count");
    const char *end = json_text_at(note, "end");
    bool alone = is_only_step(run) && !may_grow(run);

    AUTO(char) *place = ordinal("state", number, count);
    AUTO(char) *state = format("%s: %s%s%s", place, name, *end ? " " : "", end);
    AUTO(char) *step = title(run);
    AUTO(char) *text = alone ? xstrdup(state) : format("%s (%s)", step, state);
    operation_describe(&run->r->status, "Running",
                       progress(run, MAX(number - !streq(end, "ended"), 0), count), text);
}

void run_conclude(SequenceRun *run, OperationState state, const char *reason,
                  const char *description)
{
    json_put(run->r->status.draft, "stepsOutcome",
             json_pack("{ss ss so}", "state", operation_state_name(state), "reason", reason,
                       "description", json_clean_string(description, DESCRIPTION_MAX)));
}
