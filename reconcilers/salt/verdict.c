#include "reconcilers/salt/verdict.h"

#include "base/buf.h"
#include "base/redact.h"
#include "base/text.h"

#define NAME_QUOTE_MAX 120
#define COMMENT_QUOTE_MAX 320
#define TRIMMED "VALUE_TRIMMED"
#define WITHHELD "(withheld: a Secret of pillarFrom has changed)"

void verdict_done(Verdict *verdict)
{
    free(verdict->message);
}

/* Secrets are masked before anything is cut, since a part of one would not be recognised. */
static char *masked_line(Censor censor, const char *text)
{
    AUTO(char) *masked = censor.withhold ? xstrdup(WITHHELD) : redact(text, censor.secrets);
    AUTO(Buf) line = buf_make(BUF_UNLIMITED);
    for (char *rest = masked, *word; (word = strsep(&rest, " \t\r\n"));)
        if (*word) {
            buf_add_text(&line, line.size ? " " : "");
            buf_add_text(&line, word);
        }
    return buf_steal(&line);
}

char *censor_quote(Censor censor, const char *text, size_t max)
{
    AUTO(char) *line = masked_line(censor, text);
    return text_clean(line, max);
}

static void add_quote(Buf *out, Censor censor, const char *text, size_t max)
{
    AUTO(char) *quote = censor_quote(censor, text, max);
    buf_add_text(out, quote);
}

/* For output, whose last words say the most. */
static void add_tail(Buf *out, Censor censor, const char *text)
{
    AUTO(char) *line = masked_line(censor, text);
    const char *tail = line + strlen(line) - MIN(strlen(line), COMMENT_QUOTE_MAX);
    while ((*tail & 0xC0) == 0x80)
        tail++;
    buf_printf(out, "%s%s", tail > line ? "…" : "", tail);
}

/* A comment or an error is a string, or a list of them. */
static void add_words(Buf *out, Censor censor, const json_t *words)
{
    AUTO(Buf) joined = buf_make(BUF_UNLIMITED);
    buf_add_text(&joined, json_text(words));
    JSON_EACH(item, words) {
        buf_add_text(&joined, json_text(item));
        buf_add_char(&joined, '\n');
    }
    add_quote(out, censor, buf_text(&joined), COMMENT_QUOTE_MAX);
}

static bool has_failed(const json_t *state)
{
    return json_is_false(json_at(state, "result"));
}

/* Those that require a failed state fail too, so the first to run is the cause. */
static const json_t *first_failure(const json_t *states)
{
    const json_t *first = NULL, *state;
    const char *tag;
    json_object_foreach((json_t *)states, tag, state)
        if (has_failed(state) &&
            (!first || json_int_at(state, "__run_num__") < json_int_at(first, "__run_num__")))
            first = state;
    return first;
}

static const char *id_of(const json_t *state)
{
    return text_or(json_text_at(state, "__id__"), json_text_at(state, "name"));
}

static void add_failure(Buf *out, Censor censor, const json_t *state)
{
    add_words(out, censor, json_at(state, "comment"));
    if (*json_text_at(state, "changes.stderr") && !censor.withhold) {
        buf_add_text(out, ": ");
        add_tail(out, censor, json_text_at(state, "changes.stderr"));
    }
}

/* A function may itself return false. But where no minion at all answered, there is no jid. */
static bool is_silence(const json_t *state, const json_t *answer)
{
    return json_is_false(answer) &&
           (json_at(state, "changes.out") || !*json_text_at(state, "__jid__"));
}

static bool is_state_error(const json_t *state, const json_t *answer)
{
    return json_is_object(answer) ? first_failure(answer) != NULL
                                  : json_at(state, "changes.out") && !json_is_false(answer);
}

/* Of a function's answers, only the state's comment tells which ones failed. */
static bool is_blamed(const json_t *state, const char *minion)
{
    static const char intro[] = "failed on minions: ";
    const char *list = strstr(json_text_at(state, "comment"), intro);
    if (!list)
        return false;
    AUTO(char) *names = text_replace(list + strlen(intro), ", ", ",");
    names[strcspn(names, " \n")] = '\0';
    return list_contains(names, minion);
}

/* The first by name of the minions that failed, or of those that were silent. */
static const char *find_minion(const json_t *state, bool silent)
{
    const char *found = NULL, *minion;
    const json_t *answer;
    json_object_foreach(json_at(state, "changes.ret"), minion, answer) {
        bool failed = is_state_error(state, answer) || is_blamed(state, minion);
        bool wanted = is_silence(state, answer) ? silent : failed && !silent;
        if (wanted && (!found || strcmp(minion, found) < 0))
            found = minion;
    }
    return found;
}

static void add_answer(Buf *out, Censor censor, const json_t *state, const json_t *answer)
{
    const json_t *inner = first_failure(answer);
    if (inner) {
        add_quote(out, censor, id_of(inner), NAME_QUOTE_MAX);
        buf_add_text(out, ": ");
        add_failure(out, censor, inner);
    } else if (json_is_string(json_array_get(answer, 0))) {
        add_words(out, censor, answer);
    } else if (*json_text(answer)) {
        add_tail(out, censor, json_text(answer));
    } else {
        add_failure(out, censor, state);
    }
}

static bool any_minion_is_silent(const json_t *states)
{
    const json_t *state, *answer;
    const char *tag, *minion;
    json_object_foreach((json_t *)states, tag, state)
        json_object_foreach(json_at(state, "changes.ret"), minion, answer)
            if (has_failed(state) && json_is_false(answer))
                return true;
    return false;
}

static Verdict judge_failure(const json_t *states, const json_t *state, Censor censor)
{
    const char *failed = find_minion(state, false), *silent = find_minion(state, true);
    Verdict verdict = {JOB_FAILED, "StateFailed", .loose_ends = any_minion_is_silent(states)};
    AUTO(Buf) text = buf_make(BUF_UNLIMITED);
    AUTO(char) *id = censor_quote(censor, id_of(state), NAME_QUOTE_MAX);
    AUTO(char) *minion = censor_quote(censor, failed ?: silent ?: "", NAME_QUOTE_MAX);

    if (censor.withhold) {
        buf_add_text(&text, "a state did not succeed " WITHHELD);
    } else if (failed) {
        buf_printf(&text, "%s failed on %s: ", id, minion);
        add_answer(&text, censor, state, json_object_get(json_at(state, "changes.ret"), failed));
    } else if (silent) {
        buf_printf(&text, "%s got no answer from %s, which may or may not have run it", id, minion);
    } else {
        buf_printf(&text, "%s failed: ", id);
        add_failure(&text, censor, state);
    }
    if (silent && !failed) {
        verdict.state = JOB_UNKNOWN;
        verdict.reason = "MinionSilent";
    }
    verdict.message = buf_steal(&text);
    return verdict;
}

typedef struct {
    int64_t states, changed, pending, unreadable;
    bool has_last;
} Tally;

static Tally tally_of(const json_t *states, const char *last_state)
{
    Tally tally = {.has_last = is_empty(last_state)};
    const json_t *state;
    const char *tag;
    json_object_foreach((json_t *)states, tag, state) {
        const json_t *result = json_at(state, "result");
        /* A listener runs after the states that were counted, even if they were cut short. */
        tally.states += !strstr(tag, "_|-listener_");
        tally.changed += json_is_true(result) && json_object_size(json_at(state, "changes")) > 0;
        tally.pending += json_is_null(result);
        tally.unreadable += !json_is_true(result) && !json_is_null(result);
        tally.has_last = tally.has_last || streq(id_of(state), last_state);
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
            return (Verdict){JOB_CANCELLED, expected->stop_reason,
                             format("stopped after %ld state%s", count, plural)};
        if (count == 0 && !json_is_true(cut_short))
            return (Verdict){JOB_FAILED, "NoStates", xstrdup("it ran no state")};
        return (Verdict){JOB_FAILED, "Incomplete",
                         format("it ended after %ld state%s, before %s", count, plural,
                                tally.has_last ? "its last one" : expected->last_state)};
    }
    if (!json_bool_at(result, "success") || !json_is_integer(code) || json_integer_value(code))
        return (Verdict){JOB_FAILED, "SaltError",
                         xstrdup("no state failed, yet Salt does not report success")};
    if (tally.pending > 0)
        return (Verdict){JOB_SUCCEEDED, "Succeeded",
                         format("%ld of %ld state%s would change something", (long)tally.pending,
                                count, plural)};
    return (Verdict){
        JOB_SUCCEEDED, "Succeeded",
        format("%ld state%s succeeded, %ld with changes", count, plural, (long)tally.changed)};
}

/* Usage text, whose first line says what is wrong, or a traceback, whose last one does. */
static Verdict judge_text(const char *text, Censor censor)
{
    AUTO(Buf) message = buf_make(BUF_UNLIMITED);
    AUTO(char) *masked = redact(text, censor.secrets);
    char *line = text_trim(masked);
    bool raised = strstr(line, "Traceback (most recent call last)");
    if (raised && strrchr(line, '\n'))
        line = strrchr(line, '\n') + 1;
    line[strcspn(line, "\n")] = '\0';
    add_quote(&message, censor, line, COMMENT_QUOTE_MAX);
    return (Verdict){JOB_FAILED, "SaltError", buf_steal(&message), .loose_ends = raised};
}

static Verdict judge(const json_t *result, const json_t *states, const Expectation *expected)
{
    const char *text = json_text_at(result, "return");
    if (*text && !streq(text, TRIMMED))
        return judge_text(text, expected->censor);

    if (json_is_string(json_array_get(states, 0))) {
        AUTO(Buf) errors = buf_make(BUF_UNLIMITED);
        add_words(&errors, expected->censor, states);
        return (Verdict){JOB_FAILED, "CannotRender", buf_steal(&errors)};
    }
    if (first_failure(states))
        return judge_failure(states, first_failure(states), expected->censor);

    Tally tally = tally_of(states, expected->last_state);
    if (json_is_object(states) && tally.unreadable == 0)
        return judge_completion(result, tally, expected);
    return (Verdict){JOB_UNKNOWN, "ResultUnreadable",
                     xstrdup(verdict_is_trimmed(result)
                                 ? "it has ended, but its result is larger than max_event_size"
                                 : "it has ended, but its result is not that of an orchestration"),
                     .loose_ends = true};
}

Verdict verdict_of(const json_t *result, const Expectation *expected)
{
    json_t *by_master = json_at(result, "return.data");
    const json_t *states = json_object_size(by_master) == 1
                               ? json_object_iter_value(json_object_iter(by_master))
                               : NULL;
    const json_t *code = json_at(result, "return.retcode") ?: json_at(result, "retcode");

    Verdict verdict = judge(result, states, expected);
    verdict.states = json_is_object(states) ? states : NULL;
    verdict.code = json_is_integer(code) ? code : NULL;
    return verdict;
}

bool verdict_is_trimmed(const json_t *result)
{
    const json_t *member;
    const char *key;
    json_object_foreach((json_t *)result, key, member)
        if (verdict_is_trimmed(member))
            return true;
    JSON_EACH(item, result)
        if (verdict_is_trimmed(item))
            return true;
    return streq(json_text(result), TRIMMED);
}
