#include "reconcilers/services/drivers/broker/verdict.h"

#include "base/text.h"

#define POLL_DELAY_MIN (1 * SECONDS)
#define POLL_DELAY_MAX (5 * SECONDS)

static bool creates(Action action)
{
    return action == ACTION_PROVISION || action == ACTION_BIND;
}

static bool is_absent_or(const json_t *value, json_type type)
{
    return !value || json_is_null(value) ||
           (json_typeof(value) == type && !json_is_exact_number(value));
}

static bool is_well_formed(const json_t *body)
{
    return body && is_absent_or(json_at(body, "operation"), JSON_STRING) &&
           json_string_length(json_at(body, "operation")) <= OSB_OPERATION_MAX &&
           is_absent_or(json_at(body, "dashboard_url"), JSON_STRING) &&
           is_absent_or(json_at(body, "credentials"), JSON_OBJECT);
}

OsbVerdict osb_judge_failure(Action action)
{
    return action == ACTION_UPDATE ? OSB_FAILED : OSB_ORPHANED;
}

static OsbVerdict judge_refusal(Action action, const OsbReply *reply, int minor_version)
{
    bool is_busy =
        reply->status == 422 && streq(json_text_at(reply->body, "error"), "ConcurrencyError");
    if (reply->status == 410 && action_removes(action))
        return OSB_DONE;
    if (reply->status == 408 && minor_version <= 13 && creates(action))
        return OSB_ORPHANED;

    /* A password that is being rotated is no fault of the tenant's request. */
    return is_busy || reply->status == 401 || reply->status == 429 ? OSB_AGAIN : OSB_REFUSED;
}

OsbVerdict osb_judge_start(Action action, const OsbReply *reply, int minor_version)
{
    if (!reply)
        return creates(action) ? OSB_ORPHANED : OSB_FAILED;
    if (reply->status >= 300 && reply->status < 500)
        return judge_refusal(action, reply, minor_version);
    if (reply->status < 200 || reply->status > 202)
        return osb_judge_failure(action);

    if (is_well_formed(reply->body) ||
        (reply->status == 200 && reply->is_blank && action_removes(action)))
        return reply->status == 202 ? OSB_RUNNING : OSB_DONE;
    return reply->status != 200 && creates(action) ? OSB_ORPHANED : OSB_FAILED;
}

OsbVerdict osb_judge_poll(Action action, const OsbReply *reply)
{
    const char *state = reply->status == 200 ? json_text_at(reply->body, "state") : "";
    if (streq(state, "succeeded") || (reply->status == 410 && action_removes(action)))
        return OSB_DONE;
    if (streq(state, "failed"))
        return osb_judge_failure(action);
    return streq(state, "in progress") ? OSB_RUNNING : OSB_AGAIN;
}

/* A binding whose credentials cannot be had is one that the platform has failed to record. */
OsbVerdict osb_judge_fetch(const OsbReply *reply)
{
    if (reply->status == 200 && is_well_formed(reply->body))
        return OSB_DONE;
    bool may_pass = reply->status >= 500 || reply->status == 401 || reply->status == 408 ||
                    reply->status == 422 || reply->status == 429;
    return may_pass ? OSB_AGAIN : OSB_ORPHANED;
}

Usec osb_poll_delay(Usec elapsed, Usec retry_after)
{
    return retry_after > 0 ? retry_after : MIN(MAX(elapsed / 10, POLL_DELAY_MIN), POLL_DELAY_MAX);
}
