#include "reconcilers/salt/job/verdict.h"

#include "base/redact.h"
#include "base/text.h"
#include "reconcilers/salt/job/failure.h"

#define ERROR_QUOTE_MAX 480
#define TRIMMED "VALUE_TRIMMED"

void verdict_done(Verdict *verdict)
{
    free(verdict->message);
}

typedef struct {
    int64_t states, changed, pending, unreadable;
    bool has_last;
} Tally;

static Tally tally_of(const json_t *states, const char *last_state)
{
    Tally tally = {.has_last = is_empty(last_state)};
    JSON_EACH_MEMBER(tag, state, states) {
        const json_t *result = json_at(state, "result");
        /* A listener runs after the states that were counted, even if they were cut short. */
        tally.states += !strstr(tag, "_|-listener_");
        tally.changed += json_is_true(result) && json_object_size(json_at(state, "changes")) > 0;
        tally.pending += json_is_null(result);
        tally.unreadable += !json_is_true(result) && !json_is_null(result);
        tally.has_last = tally.has_last || streq(state_id(state), last_state);
    }
    return tally;
}

/* The lastop runner knows whether a run was cut short. Otherwise the number of states must tell. */
static bool is_whole(Tally tally, const json_t *cut_short, const Expectation *expected)
{
    if (tally.states == 0 || !tally.has_last)
        return false;
    if (cut_short)
        return json_is_false(cut_short);
    if (expected->state_count > 0)
        return tally.states >= expected->state_count;
    return is_empty(expected->stop_reason) || !is_empty(expected->last_state);
}

static Verdict judge_completion(const json_t *result, Tally tally, const Expectation *expected)
{
    const json_t *cut_short = json_at(result, "return.lastop.cutShort");
    const json_t *code = json_at(result, "return.retcode");
    long count = tally.states;
    const char *plural = count == 1 ? "" : "s";

    if (!is_whole(tally, cut_short, expected)) {
        if (!is_empty(expected->stop_reason) && !json_is_false(cut_short))
            return (Verdict){REPORT_CANCELLED, expected->stop_reason,
                             format("stopped after %ld state%s", count, plural)};
        if (count == 0 && !json_is_true(cut_short))
            return (Verdict){REPORT_FAILED, "NoStates", xstrdup("it ran no state")};
        return (Verdict){REPORT_FAILED, "Incomplete",
                         format("it ended after %ld state%s, before %s", count, plural,
                                tally.has_last ? "its last one" : expected->last_state)};
    }
    if (!json_bool_at(result, "success") || !json_is_integer(code) || json_integer_value(code))
        return (Verdict){REPORT_FAILED, "SaltError",
                         xstrdup("no state failed, yet Salt does not report success")};
    if (tally.pending > 0)
        return (Verdict){REPORT_SUCCEEDED, "Succeeded",
                         format("%ld of %ld state%s would change something", (long)tally.pending,
                                count, plural)};
    return (Verdict){
        REPORT_SUCCEEDED, "Succeeded",
        format("%ld state%s succeeded, %ld with changes", count, plural, (long)tally.changed)};
}

/* A traceback, or usage text, whose first line says what is wrong. */
static Verdict judge_text(const char *text, Censor censor)
{
    AUTO(char) *masked = redact(text, censor.secrets);
    char *words = text_trim(masked), *traceback = strstr(words, TRACEBACK);
    if (!traceback)
        words[strcspn(words, "\n")] = '\0';
    return (Verdict){REPORT_FAILED, "SaltError",
                     censor_error(censor, traceback ?: words, ERROR_QUOTE_MAX),
                     .minions_may_be_busy = traceback};
}

static Verdict judge(const json_t *result, const json_t *states, const Expectation *expected)
{
    const char *text = json_text_at(result, "return");
    if (*text && !streq(text, TRIMMED))
        return judge_text(text, expected->censor);

    if (json_is_string(json_array_get(states, 0)))
        return (Verdict){REPORT_FAILED, "CannotRender", failure_quote(expected->censor, states)};

    Failure failure;
    if (failure_find(states, expected->censor, &failure))
        return (Verdict){failure.only_silent ? REPORT_UNKNOWN : REPORT_FAILED,
                         failure.only_silent ? "MinionSilent" : "StateFailed", failure.message,
                         .minions_may_be_busy = failure.has_silent};

    Tally tally = tally_of(states, expected->last_state);
    if (json_is_object(states) && tally.unreadable == 0)
        return judge_completion(result, tally, expected);
    return (Verdict){REPORT_UNKNOWN, "ResultUnreadable",
                     xstrdup(verdict_is_trimmed(result)
                                 ? "it has ended, but its result is larger than max_event_size"
                                 : "it has ended, but its result is not that of an orchestration"),
                     .minions_may_be_busy = true};
}

Verdict verdict_of(const json_t *result, const Expectation *expected)
{
    const json_t *states = states_of(json_at(result, "return"));
    const json_t *code = json_at(result, "return.retcode") ?: json_at(result, "retcode");

    Verdict verdict = judge(result, states, expected);
    verdict.states = json_is_object(states) ? states : NULL;
    verdict.code = json_is_integer(code) ? code : NULL;
    return verdict;
}

bool verdict_is_trimmed(const json_t *result)
{
    JSON_EACH_MEMBER(key, member, result)
        if (verdict_is_trimmed(member))
            return true;
    JSON_EACH(item, result)
        if (verdict_is_trimmed(item))
            return true;
    return streq(json_text(result), TRIMMED);
}
