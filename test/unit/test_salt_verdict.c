#include "test/unit/unit.h"

#include "reconcilers/salt/job/verdict.h"

#define GOOD(id, n)                                                                                \
    "'test_|-" id "_|-" id "_|-nop': {'__id__': '" id "', '__run_num__': " #n ", 'result': true}"
#define BAD(id, n, more)                                                                           \
    "'salt_|-" id "_|-" id "_|-state': {'__id__': '" id "', '__run_num__': " #n                    \
    ", 'result': false, " more "}"
#define RETURN(success, retcode, states)                                                           \
    "{'success': " #success ", 'return': {'retcode': " #retcode ", " DATA(states) "}}"
#define DATA(states) "'data': {'master': " states "}"

static void check(const char *result, Expectation expected, ReportState state, const char *reason,
                  const char *message)
{
    AUTO(json_t) *json = tree(result);
    AUTO(Verdict) verdict = verdict_of(json, &expected);
    assert_string_equal(verdict.message, message);
    assert_string_equal(verdict.reason, reason);
    assert_int_equal(verdict.state, state);
}

static const Expectation ANY = {0};

TEST(a_whole_run_succeeds)
{
    check(RETURN(true, 0, "{" GOOD("a", 0) ", " GOOD("b", 1) "}"), (Expectation){2, "b"},
          REPORT_SUCCEEDED, "Succeeded", "2 states succeeded, 0 with changes");
    check(RETURN(true, 0, "{'x': {'result': null}, " GOOD("b", 1) "}"), ANY, REPORT_SUCCEEDED,
          "Succeeded", "1 of 2 states would change something");
}

TEST(the_first_state_to_fail_is_the_cause)
{
    check(RETURN(false, 1,
                 "{" BAD("a", 1, "'comment': 'requisite failed'") ", " BAD(
                     "z", 0, "'comment': ['No minions', 'returned']") "}"),
          ANY, REPORT_FAILED, "StateFailed", "z failed: No minions returned");
    check(RETURN(true, 0, "{" BAD("a", 0, "'comment': 'no'") "}"), ANY, REPORT_FAILED,
          "StateFailed", "a failed: no");
}

TEST(a_failure_names_its_minion)
{
    check(RETURN(false, 1,
                 "{" BAD("a", 0,
                         "'changes': {'out': 'highstate', 'ret': {'m0': false, 'm1': {" GOOD(
                             "x", 0) "}, 'm2': {" BAD("y", 0,
                                                      "'comment': 'ran', 'changes': {'stderr': "
                                                      "'oh\\nno'}") "}}}") "}"),
          ANY, REPORT_FAILED, "StateFailed", "a failed on m2: y: ran: oh no; no answer from m0");
    check(
        RETURN(false, 1,
               "{" BAD("a", 0,
                       "'changes': {'out': 'highstate', 'ret': {'m1': ['No matching sls']}}") "}"),
        ANY, REPORT_FAILED, "StateFailed", "a failed on m1: No matching sls");
    check(RETURN(
              false, 1,
              "{" BAD("a", 0,
                      "'__jid__': '1', 'comment': 'cmd.run failed on minions: m2, m3 Function ran "
                      "on m1.', 'changes': {'ret': {'m1': 'fine', 'm2': 'broken', 'm3': ''}}") "}"),
          ANY, REPORT_FAILED, "StateFailed", "a failed on m2: broken");
}

TEST(a_silent_minion_is_unknown_and_may_be_at_work)
{
    static const char result[] = RETURN(
        false, 1, "{" BAD("a", 0, "'changes': {'out': 'highstate', 'ret': {'m1': false}}") "}");
    check(result, ANY, REPORT_UNKNOWN, "MinionSilent",
          "a got no answer from m1, which may or may not have run it");

    AUTO(json_t) *json = tree(result);
    AUTO(Verdict) verdict = verdict_of(json, &ANY);
    assert_true(verdict.minions_may_be_busy);
    assert_int_equal(json_integer_value(verdict.code), 1);
}

#define CALL(more) RETURN(false, 1, "{" BAD("a", 0, "'__jid__': '1', " more) "}")

TEST(the_runner_tells_silence_from_a_false_answer)
{
    check(CALL("'__lastop__': {'silent': ['m1', 'm2']}, 'changes': {'ret': {'m1': false}}"), ANY,
          REPORT_UNKNOWN, "MinionSilent",
          "a got no answer from m1, m2, which may or may not have run it");
    check(CALL("'__lastop__': {'silent': ['m1'], 'retcodes': {'m2': 1}}, "
               "'changes': {'ret': {'m1': false, 'm2': false}}"),
          ANY, REPORT_FAILED, "StateFailed",
          "a failed on m2: it returned False; no answer from m1");
}

TEST(a_traceback_gives_way_to_its_last_exception)
{
    check(CALL("'comment': 'It raised: " TRACEBACK
               "\\n  File a\\nKeyError: 1\\n\\nThen:\\n\\n" TRACEBACK
               "\\n  File b\\n    code\\nOSError: two\\nlines\\n'"),
          ANY, REPORT_FAILED, "StateFailed", "a failed: It raised: OSError: two lines");
}

TEST(errors_in_place_of_states_fail)
{
    check(RETURN(false, 1, "['No matching sls', 'found']"), ANY, REPORT_FAILED, "CannotRender",
          "No matching sls found");
    check(RETURN(false, 1, "{}"), ANY, REPORT_FAILED, "NoStates", "it ran no state");
    check("{'success': true, 'return': '\\nPassed invalid arguments: mods\\n\\nUsage:\\n…'}", ANY,
          REPORT_FAILED, "SaltError", "Passed invalid arguments: mods");
    check(
        "{'success': false, 'return': 'Traceback (most recent call last):\\n x\\nKeyError: 1\\n'}",
        ANY, REPORT_FAILED, "SaltError", "KeyError: 1");
    check(RETURN(false, 0, "{" GOOD("a", 0) "}"), ANY, REPORT_FAILED, "SaltError",
          "no state failed, yet Salt does not report success");
}

TEST(a_run_that_was_cut_short_is_no_success)
{
    static const char one[] = RETURN(true, 0, "{" GOOD("a", 0) ", " GOOD("listener_x", 1) "}");
    check(one, (Expectation){2}, REPORT_FAILED, "Incomplete",
          "it ended after 1 state, before its last one");
    check(one, (Expectation){0, "z"}, REPORT_FAILED, "Incomplete",
          "it ended after 1 state, before z");
    check(one, (Expectation){.stop_reason = "TimedOut"}, REPORT_CANCELLED, "TimedOut",
          "stopped after 1 state");
    check(RETURN(false, 1, "{}"), (Expectation){.stop_reason = "Deleted"}, REPORT_CANCELLED,
          "Deleted", "stopped after 0 states");
    check(one, (Expectation){1, .stop_reason = "Cancelled"}, REPORT_SUCCEEDED, "Succeeded",
          "1 state succeeded, 0 with changes");
}

#define FROM_RUNNER(cut_short)                                                                     \
    "{'success': true, 'return': {'retcode': 0, 'lastop': {'cutShort': " #cut_short                \
    "}, 'data': {'master': {" GOOD("a", 0) "}}}}"

TEST(the_runner_knows_better_than_the_count)
{
    check(FROM_RUNNER(true), ANY, REPORT_FAILED, "Incomplete",
          "it ended after 1 state, before its last one");
    check(FROM_RUNNER(false), (Expectation){2, .stop_reason = "Cancelled"}, REPORT_SUCCEEDED,
          "Succeeded", "1 state succeeded, 0 with changes");
}

TEST(what_cannot_be_read_is_unknown)
{
    static const char *const trimmed[] = {
        "'VALUE_TRIMMED'",
        "{'success': true, 'return': 'VALUE_TRIMMED'}",
        RETURN(true, 0, "'VALUE_TRIMMED'"),
        RETURN(true, 0, "{'x': 'VALUE_TRIMMED', " GOOD("a", 0) "}"),
    };
    static const char *const strange[] = {
        "{}",
        "{'success': true, 'return': null}",
        RETURN(true, 0, "[]"),
        RETURN(true, 0, "{'x': {'result': 'true'}}"),
    };
    for (size_t i = 0; i < COUNT(trimmed); i++)
        check(trimmed[i], ANY, REPORT_UNKNOWN, "ResultUnreadable",
              "it has ended, but its result is larger than max_event_size");
    for (size_t i = 0; i < COUNT(strange); i++)
        check(strange[i], ANY, REPORT_UNKNOWN, "ResultUnreadable",
              "it has ended, but its result is not that of an orchestration");
}

TEST(a_trimmed_result_may_hide_a_minion_at_work)
{
    AUTO(json_t) *json = tree("{'success': false, 'return': 'VALUE_TRIMMED'}");
    AUTO(Verdict) verdict = verdict_of(json, &ANY);
    assert_true(verdict.minions_may_be_busy);
}

TEST(secrets_are_masked_before_text_is_cut)
{
    AUTO(json_t) *secrets = tree("['hunter2-hunter2']");
    static const char result[] =
        RETURN(false, 1, "{" BAD("hunter2-hunter2", 0, "'comment': 'is hunter2-hunter2'") "}");
    check(result, (Expectation){.censor = {secrets}}, REPORT_FAILED, "StateFailed",
          "*** failed: is ***");
    check(result, (Expectation){.censor = {.withhold = true}}, REPORT_FAILED, "StateFailed",
          "a state did not succeed (withheld: a Secret of pillarFrom has changed)");
    assert_owned_equal(censor_quote((Censor){secrets}, "a hunter2-hunter2", 12), "a ***");
}

TEST(a_secret_is_masked_as_python_prints_it)
{
    AUTO(json_t) *secrets = json_pack("[ss]", "one'two\"three", "a\"b\\c");
    AUTO(char) *quote = censor_quote((Censor){secrets}, "['one\\'two\"three', 'a\"b\\\\c']", 100);
    assert_string_equal(quote, "['***', '***']");
}

RUN_TESTS(CASE(a_secret_is_masked_as_python_prints_it), CASE(a_whole_run_succeeds),
          CASE(the_first_state_to_fail_is_the_cause), CASE(a_failure_names_its_minion),
          CASE(a_silent_minion_is_unknown_and_may_be_at_work), CASE(errors_in_place_of_states_fail),
          CASE(the_runner_tells_silence_from_a_false_answer),
          CASE(a_traceback_gives_way_to_its_last_exception),
          CASE(a_run_that_was_cut_short_is_no_success),
          CASE(the_runner_knows_better_than_the_count), CASE(what_cannot_be_read_is_unknown),
          CASE(a_trimmed_result_may_hide_a_minion_at_work),
          CASE(secrets_are_masked_before_text_is_cut))
