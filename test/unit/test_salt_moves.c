#include "test/unit/unit.h"

#include "reconcilers/salt/orchestration/next_action.h"

#define CONCLUDED "'stepsOutcome': {}, "
#define JOB(name, state) "{'name': '" name "', 'state': '" state "'}"
#define FAILED_AT_100(name, attempt)                                                               \
    "{'name': '" name "', 'state': 'Failed', 'attempt': " #attempt                                 \
    ", 'completedAt': '1970-01-01T00:01:40Z'}"

/* With the steps a and b, and then x and y. Gives the move's time. */
static Usec check(const char *status, SequenceState position, NextActionKind kind, const char *step)
{
    AUTO(json_t) *steps = tree("[{'name': 'a'}, {'name': 'b'}]");
    AUTO(json_t) *finally = tree("[{'name': 'x'}, {'name': 'y'}]");
    AUTO(json_t) *json = tree(status);
    NextAction next = next_action(&(SequenceState){steps, finally, json, position.given_up ?: "",
                                                   position.stop_reason, position.now});
    assert_int_equal(next.kind, kind);
    assert_string_equal(json_text_at(next.step, "name"), step);
    return next.at;
}

static const SequenceState PLAIN = {0}, STOPPED = {.stop_reason = "Cancelled"};

TEST(steps_run_in_order_until_one_does_not_succeed)
{
    check("{}", PLAIN, NEXT_LAUNCH, "a");
    check("{'runnerJobs': [" JOB("a", "Pending") "]}", PLAIN, NEXT_LAUNCH, "a");
    check("{'runnerJobs': [" JOB("a", "Succeeded") "]}", PLAIN, NEXT_LAUNCH, "b");
    check("{'runnerJobs': [" JOB("a", "Unknown") "]}", PLAIN, NEXT_CONCLUDE, "a");
    check("{'runnerJobs': [" JOB("a", "Succeeded") ", " JOB("b", "Succeeded") "]}", STOPPED,
          NEXT_CONCLUDE, "");
}

TEST(a_stop_waits_for_the_job_in_flight)
{
    check("{'runnerJobs': [" JOB("a", "Starting") "]}", STOPPED, NEXT_FOLLOW, "a");
    check("{'runnerJobs': [" JOB("a", "Succeeded") "]}", STOPPED, NEXT_CONCLUDE, "b");
    check("{}", (SequenceState){.given_up = "z,a"}, NEXT_CONCLUDE, "a");
}

TEST(there_is_a_cleanup_only_if_something_may_have_run)
{
    check("{" CONCLUDED "'runnerJobs': [" JOB("a", "Pending") "]}", STOPPED, NEXT_FINISH, "");
    check("{" CONCLUDED "'runnerJobs': [" JOB("a", "Unknown") "]}", STOPPED, NEXT_LAUNCH, "x");
    check("{" CONCLUDED "'restored': true, 'runnerJobs': [" JOB("a", "Unknown") "]}", PLAIN,
          NEXT_FINISH, "");
}

TEST(a_failed_cleanup_holds_up_no_other_and_overlaps_none)
{
    SequenceState late = {.now = 1000 * SECONDS};
    check("{" CONCLUDED "'runnerJobs': [" FAILED_AT_100("x", 1) "]}", late, NEXT_LAUNCH, "y");
    check("{" CONCLUDED "'runnerJobs': [" FAILED_AT_100("x", 1) ", " JOB("y", "Running") "]}", late,
          NEXT_FOLLOW, "y");
    check("{" CONCLUDED "'runnerJobs': [" FAILED_AT_100("x", 1) "]}",
          (SequenceState){.given_up = "x,y"}, NEXT_FINISH, "");
}

TEST(retries_back_off_up_to_a_limit)
{
    static const char both[] =
        "{" CONCLUDED "'runnerJobs': [" FAILED_AT_100("x", 999) ", " FAILED_AT_100("y", 3) "]}";
    assert_int_equal(check(both, PLAIN, NEXT_WAIT, "y"), 100 * SECONDS + 4 * FINALLY_RETRY_MIN);
    assert_int_equal(check(both, (SequenceState){.given_up = "y"}, NEXT_WAIT, "x"),
                     100 * SECONDS + FINALLY_RETRY_MAX);
    check(both, (SequenceState){.now = 120 * SECONDS}, NEXT_LAUNCH, "y");
}

TEST(only_a_new_attempt_gets_a_new_key)
{
    AUTO(json_t) *status = json_object();
    AUTO(json_t) *restored = json_object();
    AUTO(json_t) *step = tree("{'name': 'x'}");
    json_t *job = runner_job_prepare(status, step, true, "me", 0);
    AUTO(char) *first = xstrdup(json_text_at(job, "key"));
    assert_string_equal(json_text_at(runner_job_prepare(status, step, true, "me", 0), "key"),
                        first);
    assert_string_equal(
        json_text_at(runner_job_prepare(restored, step, true, "me", SECONDS), "key"), first);

    runner_job_pick_up(job, "20261225054454953601_17");
    assert_string_equal(json_text_at(job, "pickupAt"), "2026-12-25T05:44:54Z");
    runner_job_end(job, JOB_FAILED, "StateFailed", "no", 0);
    job = runner_job_prepare(status, step, true, "me", 0);
    assert_string_not_equal(json_text_at(job, "key"), first);
    assert_string_equal(json_text_at(job, "lastFailure"), "no");
    assert_null(json_at(job, "jid"));
    assert_int_equal(json_array_size(json_at(status, "runnerJobs")), 1);
}

TEST(a_step_that_undoes_another_follows_each_of_its_tries)
{
    AUTO(json_t) *finally = tree("[{'name': 'x'}, {'name': 'y', 'undoes': 'x'}, {'name': 'z'}]");
    AUTO(json_t) *status = json_object();
    runner_job_renew_undoing(status, json_array_get(finally, 0), finally, "me", 0);
    assert_null(json_at(status, "runnerJobs"));

    JSON_EACH(step, finally)
        runner_job_end(runner_job_prepare(status, step, true, "me", 0), JOB_SUCCEEDED, "Succeeded",
                       "done", 0);
    runner_job_renew_undoing(status, json_array_get(finally, 0), finally, "me", 0);
    const json_t *job = runner_job_of(status, json_array_get(finally, 1));
    assert_int_equal(runner_job_state(job), JOB_PENDING);
    assert_int_equal(json_int_at(job, "attempt"), 2);
    assert_null(json_at(job, "lastFailure"));
    job = runner_job_of(status, json_array_get(finally, 2));
    assert_int_equal(runner_job_state(job), JOB_SUCCEEDED);
}

RUN_TESTS(CASE(a_step_that_undoes_another_follows_each_of_its_tries),
          CASE(steps_run_in_order_until_one_does_not_succeed),
          CASE(a_stop_waits_for_the_job_in_flight),
          CASE(there_is_a_cleanup_only_if_something_may_have_run),
          CASE(a_failed_cleanup_holds_up_no_other_and_overlaps_none),
          CASE(retries_back_off_up_to_a_limit), CASE(only_a_new_attempt_gets_a_new_key))
