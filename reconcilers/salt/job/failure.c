#include "reconcilers/salt/job/failure.h"

#include "base/buf.h"
#include "base/text.h"

#define NAME_QUOTE_MAX 120
#define COMMENT_QUOTE_MAX 320
/* Beside a command's output, a comment only repeats the command. */
#define COMMAND_QUOTE_MAX 120
#define MINIONS_NAMED_MAX 10

const json_t *states_of(const json_t *returned)
{
    json_t *by_master = json_at(returned, "data");
    return json_object_size(by_master) == 1 ? json_object_iter_value(json_object_iter(by_master))
                                            : NULL;
}

const char *state_id(const json_t *state)
{
    return text_or(json_text_at(state, "__id__"), json_text_at(state, "name"));
}

static bool has_failed(const json_t *state)
{
    return json_is_false(json_at(state, "result"));
}

/* Those that require a failed state fail too, so the first to run is the cause. */
static const json_t *first_failure(const json_t *states)
{
    const json_t *first = NULL;
    JSON_EACH_MEMBER(tag, state, states)
        if (has_failed(state) &&
            (!first || json_int_at(state, "__run_num__") < json_int_at(first, "__run_num__")))
            first = state;
    return first;
}

/* Of an orchestration that this state ran. */
static const json_t *nested_states(const json_t *state)
{
    return states_of(json_at(state, "changes.return"));
}

/* Without the runner's list, a false answer may also be a function's own. But where no minion at
 * all answered, there is no jid. */
static bool is_silent(const json_t *state, const char *minion)
{
    if (json_at(state, "__lastop__"))
        return json_contains(json_at(state, "__lastop__.silent"), minion);
    return json_is_false(json_object_get(json_at(state, "changes.ret"), minion)) &&
           (json_at(state, "changes.out") || !*json_text_at(state, "__jid__"));
}

/* Adds to the set `minions` those that did not answer a failed state, or one nested in it. */
static void gather_silent(const json_t *state, json_t *minions)
{
    if (!has_failed(state))
        return;
    JSON_EACH(name, json_at(state, "__lastop__.silent"))
        json_set_add(minions, json_text(name));
    JSON_EACH_MEMBER(minion, answer, json_at(state, "changes.ret"))
        if (!json_at(state, "__lastop__") && is_silent(state, minion))
            json_set_add(minions, minion);
    JSON_EACH_MEMBER(tag, nested, nested_states(state))
        gather_silent(nested, minions);
}

static const json_t *retcode_of(const json_t *state, const char *minion)
{
    return json_object_get(json_at(state, "__lastop__.retcodes"), minion);
}

/* A function can fail with the exit code 0. Then only the state's comment tells where. */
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

static bool is_state_error(const json_t *state, const json_t *answer)
{
    return json_is_object(answer) ? first_failure(answer) != NULL
                                  : json_at(state, "changes.out") && !json_is_false(answer);
}

/* The first by name of the minions that answered with a failure, or NULL. */
static const char *failed_minion(const json_t *state)
{
    const char *found = NULL;
    JSON_EACH_MEMBER(minion, answer, json_at(state, "changes.ret"))
        if ((!found || strcmp(minion, found) < 0) &&
            (retcode_of(state, minion) || is_state_error(state, answer) ||
             is_blamed(state, minion)) &&
            !is_silent(state, minion))
            found = minion;
    return found;
}

static void add_owned(Buf *out, const char *before, char *text)
{
    buf_printf(out, "%s%s", before, text);
    free(text);
}

static char *quote_words(Censor censor, const json_t *words, size_t max)
{
    AUTO(Buf) joined = buf_make(BUF_UNLIMITED);
    buf_add_text(&joined, json_text(words));
    JSON_EACH(item, words) {
        buf_add_text(&joined, json_text(item));
        buf_add_char(&joined, '\n');
    }
    return censor_error(censor, buf_text(&joined), max);
}

char *failure_quote(Censor censor, const json_t *words)
{
    return quote_words(censor, words, COMMENT_QUOTE_MAX);
}

/* Adds ": exit code 3: the end of its output", or as much of that as there is. */
static void add_exit(Buf *out, Censor censor, const json_t *retcode, const char *output)
{
    if (json_integer_value(retcode) != 0)
        buf_printf(out, ": exit code %lld", json_integer_value(retcode));
    if (*output)
        add_owned(out, ": ", censor_tail(censor, output, COMMENT_QUOTE_MAX));
}

static void add_comment(Buf *out, Censor censor, const json_t *state)
{
    const char *output = json_text_at(state, "changes.stderr");
    add_owned(out, ": ",
              quote_words(censor, json_at(state, "comment"),
                          *output ? COMMAND_QUOTE_MAX : COMMENT_QUOTE_MAX));
    add_exit(out, censor, json_at(state, "changes.retcode"), output);
}

/* A minion's answer is states, a list of errors, or whatever a function returned. */
static void add_answer(Buf *out, Censor censor, const json_t *state, const char *minion)
{
    const json_t *answer = json_object_get(json_at(state, "changes.ret"), minion);
    const json_t *inner = first_failure(answer), *retcode = retcode_of(state, minion);
    if (inner) {
        add_owned(out, ": ", censor_quote(censor, state_id(inner), NAME_QUOTE_MAX));
        add_comment(out, censor, inner);
    } else if (json_is_string(json_array_get(answer, 0)) ||
               starts_with(json_text(answer), "The minion function caused an exception")) {
        add_owned(out, ": ", failure_quote(censor, answer));
    } else if (json_at(answer, "stderr")) {
        add_exit(out, censor, json_at(answer, "retcode") ?: retcode,
                 json_text_at(answer, "stderr"));
    } else if (json_is_false(answer) && json_at(state, "__lastop__")) {
        buf_add_text(out, ": it returned False");
    } else if (json_at(answer, "comment")) {
        add_comment(out, censor, answer);
    } else if (retcode || *json_text(answer)) {
        add_exit(out, censor, retcode, json_text(answer));
    } else {
        add_comment(out, censor, state);
    }
}

static void add_minions(Buf *out, Censor censor, json_t *minions)
{
    size_t named = 0;
    JSON_EACH_MEMBER(minion, ignored, minions) {
        if (named == MINIONS_NAMED_MAX) {
            buf_printf(out, " and %zu more", json_object_size(minions) - named);
            return;
        }
        add_owned(out, named++ ? ", " : "", censor_quote(censor, minion, NAME_QUOTE_MAX));
    }
}

/* Returns whether it failed only because minions did not answer. Then only its ID is added. */
static bool add_state(Buf *out, Censor censor, const json_t *state)
{
    const json_t *nested = nested_states(state), *returned = json_at(state, "changes.return");
    const char *minion = failed_minion(state);
    add_owned(out, "", censor_quote(censor, state_id(state), NAME_QUOTE_MAX));
    if (first_failure(nested)) {
        buf_add_text(out, ": ");
        return add_state(out, censor, first_failure(nested));
    }
    if (minion) {
        add_owned(out, " failed on ", censor_quote(censor, minion, NAME_QUOTE_MAX));
        add_answer(out, censor, state, minion);
        return false;
    }

    AUTO(json_t) *silent = json_object();
    gather_silent(state, silent);
    if (json_object_size(silent) > 0)
        return true;

    const json_t *error = json_is_array(nested) ? nested : json_at(returned, "Error") ?: returned;
    buf_add_text(out, " failed");
    if (*json_text(error) || *json_text(json_array_get(error, 0)))
        add_owned(out, ": ", failure_quote(censor, error));
    else
        add_comment(out, censor, state);
    return false;
}

bool failure_find(const json_t *states, Censor censor, Failure *ret)
{
    const json_t *state = first_failure(states);
    if (!state)
        return false;

    AUTO(json_t) *silent = json_object();
    AUTO(Buf) text = buf_make(BUF_UNLIMITED);
    JSON_EACH_MEMBER(tag, each, states)
        gather_silent(each, silent);
    *ret = (Failure){.has_silent = json_object_size(silent) > 0,
                     .only_silent = add_state(&text, censor, state)};
    if (ret->has_silent) {
        buf_add_text(&text, ret->only_silent ? " got no answer from " : "; no answer from ");
        add_minions(&text, censor, silent);
        buf_add_text(&text, ret->only_silent ? ", which may or may not have run it" : "");
    }
    ret->message =
        censor.withhold ? xstrdup("a state did not succeed " WITHHELD) : buf_steal(&text);
    return true;
}
