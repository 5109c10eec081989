#include "reconcilers/salt/orchestration/sequence.h"

#include "base/random.h"
#include "base/text.h"
#include "controller/runtime/finalizer.h"
#include "reconcilers/salt/orchestration/gitops.h"
#include "reconcilers/salt/orchestration/run.h"

int sequence_enrol(Reconcile *r, const char *type)
{
    if (is_deleting(r->object))
        return 0;

    /* The status gets the id before the annotation does. So one that has only the annotation has
     * lost its status, and may have run, unless its time is still to come. */
    json_t *status = r->status.draft;
    if (!*json_text_at(status, "id")) {
        AUTO(char) *id = xstrdup(finalizer_id(r));
        if (*id && json_time_at(r->spec, "notBefore", 0) <= clock_wall())
            json_put(status, "restored", json_true());
        json_put_text(status, "id", text_or(id, random_uuid().text));
        operation_begin(&r->status, type, "queued");
        operation_queue(&r->status, "Queued", "queued");
        if (reconcile_save(r) < 0)
            return -1;
    }
    return finalizer_claim(r);
}

static bool is_called_off(const Reconcile *r)
{
    return json_bool_at(r->spec, "cancel") || is_deleting(r->object);
}

static const char *stop_reason(const Reconcile *r)
{
    /* A restored one sends no step anyway, and has yet to find out what there is to clean up. */
    bool cancelled = json_bool_at(r->spec, "cancel") && !json_bool_at(r->status.draft, "restored");
    Usec deadline = json_time_at(r->status.draft, "deadline", 0);
    return cancelled                              ? "Cancelled"
           : is_deleting(r->object)               ? "Deleted"
           : deadline && clock_wall() >= deadline ? "TimedOut"
                                                  : NULL;
}

static Outcome conclude_as_stopped(Course *course, const char *reason, const char *detail)
{
    bool timed_out = streq(reason, "TimedOut");
    AUTO(char) *what = timed_out
                           ? format("timed out after %s", json_text_at(course->r->spec, "timeout"))
                           : xstrdup(streq(reason, "Deleted")   ? "deleted"
                                     : streq(reason, "GivenUp") ? "given up"
                                                                : "cancelled");
    AUTO(char) *text = format("%s; %s: %s", what, json_text_at(course->move.step, "name"), detail);
    return course_conclude(course, timed_out ? OPERATION_FAILED : OPERATION_CANCELLED, reason,
                           text);
}

static Outcome conclude_as_succeeded(Course *course)
{
    size_t count = json_array_size(course->steps);
    const json_t *first = runner_job_of(course->r->status.draft, json_array_get(course->steps, 0));
    AUTO(char) *what = count == 1 ? xstrdup(json_text_at(first, "resultMessage"))
                                  : format("%zu steps succeeded", count);
    AUTO(char) *text =
        format("%s%s", json_bool_at(course->r->spec, "test") ? "test mode: " : "", what);
    return course_conclude(course, OPERATION_SUCCEEDED, "Succeeded", text);
}

static Outcome conclude(Course *course)
{
    if (!course->move.step)
        return conclude_as_succeeded(course);

    const json_t *job = runner_job_of(course->r->status.draft, course->move.step);
    const char *reason = json_text_at(job, "reason"), *message = json_text_at(job, "resultMessage");
    JobState state = runner_job_state(job);
    if (state == JOB_PENDING)
        return conclude_as_stopped(course, course->stop_reason ?: "GivenUp", "not started");
    if (state == JOB_CANCELLED)
        return conclude_as_stopped(course, reason, message);

    AUTO(char) *text = format("%s: %s", json_text_at(job, "name"), message);
    return course_conclude(course, state == JOB_FAILED ? OPERATION_FAILED : OPERATION_UNKNOWN,
                           reason, text);
}

static Outcome await_retry(Course *course)
{
    const json_t *job = runner_job_of(course->r->status.draft, course->move.step);
    AUTO(char) *detail =
        format("attempt %ld did not succeed, and another follows: %s",
               (long)json_int_at(job, "attempt"), json_text_at(job, "resultMessage"));
    course_describe(course, "FinallyFailed", detail);
    return outcome_after(outcome_of_operation(course->r), course->move.at - clock_wall());
}

/* The names of the `finally` steps that were due and have not succeeded. */
static char *undone_cleanup(const Course *course)
{
    const json_t *status = course->r->status.draft;
    AUTO(Buf) names = buf_make(BUF_UNLIMITED);
    JSON_EACH(step, move_has_acted(status) ? course->finally : NULL)
        if (runner_job_state(runner_job_of(status, step)) != JOB_SUCCEEDED)
            buf_add_item(&names, json_text_at(step, "name"));
    return buf_steal(&names);
}

static Outcome finish(Course *course)
{
    Reconcile *r = course->r;
    AUTO(json_t) *as_operation =
        json_pack("{sO}", "lastOperation", json_at(r->status.draft, "stepsOutcome"));
    Operation outcome = operation_in(as_operation);

    AUTO(char) *undone = undone_cleanup(course);
    AUTO(char) *text = *undone ? format("gave up on finally %s; %s", undone, outcome.description)
                               : xstrdup(outcome.description);
    if (*undone && outcome.state == OPERATION_SUCCEEDED) {
        outcome.state = OPERATION_FAILED;
        outcome.reason = "GivenUp";
    }
    if (course->sequence->summary)
        replace_string(&text, course->sequence->summary(r, outcome.state, text));

    /* That the last state ended says nothing of how far a failed run got. */
    if (json_int_at(r->status.draft, "lastOperation.progress") == PROGRESS_MAX)
        json_put(r->status.draft, "lastOperation.progress", NULL);
    sequence_forget(course->salt, r->resource, r->key);
    operation_finish(&r->status, outcome.state, outcome.reason, text);
    return course_go_on(course);
}

static bool is_end_state(const char *state)
{
    return list_contains("Succeeded,Failed,Cancelled,Unknown", state);
}

Outcome sequence_refuse_unknown(Reconcile *r, const char *what, const char *name)
{
    return outcome_stalled(r, "NewerRelease",
                           "this release of lastop does not know the %s \"%s\"; run the release "
                           "that wrote it",
                           what, name);
}

static Outcome make_move(Course *course)
{
    /* What a newer release has stored must not be taken for work that is yet to be sent. */
    const json_t *status = course->r->status.draft;
    const char *outcome = json_text_at(status, "stepsOutcome.state");
    if (*outcome && !is_end_state(outcome))
        return sequence_refuse_unknown(course->r, "outcome", outcome);
    JSON_EACH(job, json_at(status, "runnerJobs")) {
        const char *name = json_text_at(job, "name");
        if (!runner_job_state_is_known(job))
            return sequence_refuse_unknown(course->r, "job state", json_text_at(job, "state"));
        if (!json_find(course->steps, "name", name) && !json_find(course->finally, "name", name))
            return sequence_refuse_unknown(course->r, "step", name);
    }

    switch (course->move.kind) {
    case MOVE_FOLLOW:
        return course_follow(course);
    case MOVE_LAUNCH:
        return course_launch(course);
    case MOVE_CONCLUDE:
        return conclude(course);
    case MOVE_WAIT:
        return await_retry(course);
    case MOVE_FINISH:
        break;
    }
    return finish(course);
}

static void course_done(Course *course)
{
    json_decref(course->steps);
    json_decref(course->finally);
    json_decref(course->master);
    salt_api_unref(course->api);
    free(course->given_up);
    free(course->master_key);
}
DEFINE_AUTO_VALUE(Course, course_done)

static void course_open(Course *course)
{
    Reconcile *r = course->r;
    Ref master = {&SALT_MASTER, r->namespace, course->sequence->master};
    course->master_key = ref_key(master);
    course->master = reconcile_get(r, master);
    course->api = links_borrow(course->salt->links, course->master_key, &course->hearing);

    course->steps = course->sequence->steps(r);
    course->finally = course->sequence->finally(r);
    course->given_up = text_replace(annotation_of(r->object, GIVE_UP_ANNOTATION), " ", "");
    course->stop_reason = stop_reason(r);
    course->move = move_next(&(Position){course->steps, course->finally, r->status.draft,
                                         course->given_up, course->stop_reason, clock_wall()});
}

static void start_clock(Reconcile *r)
{
    Usec timeout = 0;
    if (!json_at(r->status.draft, "deadline") && !json_bool_at(r->spec, "suspend") &&
        duration_parse(json_text_at(r->spec, "timeout"), &timeout))
        json_put_text(r->status.draft, "deadline",
                      time_text(clock_wall() + timeout + SECONDS - 1).text);
}

Outcome sequence_advance(Reconcile *r, Salt *salt, const Sequence *sequence)
{
    Usec not_before = json_time_at(r->spec, "notBefore", 0);
    bool has_begun =
        json_at(r->status.draft, "runnerJobs") || json_at(r->status.draft, "stepsOutcome");
    if (!has_begun && clock_wall() < not_before && !is_called_off(r)) {
        AUTO(char) *text = format("waiting until %s", time_text(not_before).text);
        operation_queue(&r->status, "Scheduled", text);
        return outcome_after(outcome_of_operation(r), not_before - clock_wall());
    }

    start_clock(r);
    AUTO(Course) course = {r, salt, sequence};
    course_open(&course);
    Outcome outcome = make_move(&course);

    Usec deadline = json_time_at(r->status.draft, "deadline", 0);
    bool is_ticking = deadline && !course.stop_reason && !json_at(r->status.draft, "stepsOutcome");
    return is_ticking ? outcome_after(outcome, deadline - clock_wall()) : outcome;
}

/* A tool that keeps the resource applied would create it again, and it would run again. */
static Outcome expire(Reconcile *r)
{
    Ref self = ref_to(r->resource, r->object);
    AUTO(json_t) *live = NULL;
    if (!gitops_tool_of(r->object) && kube_find(r->kube, self, &live, &r->error) < 0)
        return (Outcome){OUTCOME_RETRY, NEVER};

    const char *tool = gitops_tool_of(live ?: r->object);
    if (tool) {
        json_put_text(r->status.draft, "keptFor", tool);
        return outcome_of_operation(r);
    }
    if (kube_delete(r->kube, self, uid_of(r->object), &r->error) < 0)
        return (Outcome){OUTCOME_RETRY, NEVER};
    return outcome_unchanged();
}

Outcome sequence_settle(Reconcile *r)
{
    const char *state = json_text_at(r->status.draft, "lastOperation.state");
    if (*state && !is_end_state(state))
        return sequence_refuse_unknown(r, "operation state", state);
    if (is_deleting(r->object))
        return finalizer_release(r);

    const json_t *ttl = json_at(r->spec, "ttlSecondsAfterFinished");
    if (!ttl)
        return outcome_of_operation(r);
    Usec left = operation_in(r->status.draft).finished_at + json_integer_value(ttl) * SECONDS -
                clock_wall();
    return left > 0 ? outcome_after(outcome_of_operation(r), left) : expire(r);
}

void sequence_forget(Salt *salt, const Resource *resource, const char *key)
{
    board_forget(salt->board, resource, key);
}
