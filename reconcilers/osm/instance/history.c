#include "reconcilers/osm/instance/history.h"

#include <inttypes.h>

#include "base/text.h"
#include "reconcilers/osm/helm/encoding.h"

/* By default OSM gives an operation an hour to get its turn, and two to deploy. */
#define RUNNING_MAX (6 * HOURS)

static bool has_ended(const json_t *operation)
{
    return !list_contains("STARTING,PROCESSING,ROLLING_BACK",
                          json_text_at(operation, "operationState"));
}

bool history_is_running(const json_t *operation, Usec wall)
{
    double started = json_number_value(json_at(operation, "startTime")) * SECONDS;
    return operation && !has_ended(operation) && (double)wall < started + RUNNING_MAX;
}

bool history_succeeded(const json_t *operation)
{
    return streq(json_text_at(operation, "operationState"), "COMPLETED");
}

static bool failed_with(const json_t *operation, const char *words)
{
    return strstr(json_text_at(operation, "errorMessage"), words) ||
           strstr(json_text_at(operation, "detailed-status"), words);
}

bool history_was_rolled_back(const json_t *operation)
{
    return failed_with(operation, "has been rolled back due to");
}

bool history_was_interrupted(const json_t *operation)
{
    return !list_contains("COMPLETED,FAILED", json_text_at(operation, "operationState")) ||
           failed_with(operation, "Error executing command") || failed_with(operation, "Timeout") ||
           failed_with(operation, "Operation was cancelled");
}

bool history_found_helm_busy(const json_t *operation)
{
    return failed_with(operation, "another operation (install/upgrade/rollback) is in progress");
}

bool history_is_about(const json_t *operation, const char *member, const char *kdu)
{
    return streq(json_text_at(operation, "operationParams.member_vnf_index"), member) &&
           streq(json_text_at(operation, "operationParams.kdu_name"), kdu);
}

const char *history_type(const json_t *operation)
{
    return text_or(json_text_at(operation, "operationParams.primitive"),
                   text_or(json_text_at(operation, "lcmOperationType"), "operation"));
}

json_t *history_params(const json_t *operation)
{
    return helm_values_decode(json_at(operation, "operationParams.primitive_params"));
}

static char *describe_ending(const json_t *operation, const char *subject, const char *detail)
{
    if (!has_ended(operation))
        return format("%s never ended in OSM", subject);
    if (!history_succeeded(operation))
        return format("%s failed: %s", subject,
                      text_or(json_text_at(operation, "errorMessage"),
                              text_or(detail, json_text_at(operation, "operationState"))));

    const json_t *result = json_at(operation, "detailed-status");
    if (json_is_integer(result))
        return format("%s completed: Helm revision %" JSON_INTEGER_FORMAT, subject,
                      json_integer_value(result));
    return format("%s completed", subject);
}

char *history_describe(const json_t *operation, const json_t *instance)
{
    const char *kdu = json_text_at(operation, "operationParams.kdu_name");
    const char *detail = json_text_at(operation, "detailed-status");
    const char *stage = json_text_at(operation, "stage");
    int64_t ahead = json_int_at(operation, "queuePosition");
    AUTO(char) *subject = format("%s%s%s", history_type(operation), *kdu ? " of " : "", kdu);

    if (!history_is_running(operation, clock_wall()))
        return describe_ending(operation, subject, detail);
    if (ahead > 0)
        return format("%s: queued in OSM behind %" PRId64 " other operation%s", subject, ahead,
                      ahead == 1 ? "" : "s");
    if (*stage)
        return text_trim(format("%s %s", strstr(detail, stage) ? "" : stage, detail));

    /* An action has no stages. Only its instance shows that it has begun. */
    bool begun =
        streq(json_text_at(instance, "currentOperationID"), json_text_at(operation, "_id"));
    return format("%s: %s", subject,
                  begun ? json_text_at(instance, "currentOperation") : "accepted by OSM");
}

int history_progress(const json_t *operation)
{
    const char *stage = json_text_at(operation, "stage");
    char *rest = NULL;
    long number = starts_with(stage, "Stage ") ? strtol(stage + strlen("Stage "), &rest, 10) : 0;
    long count = number > 0 && *rest == '/' ? strtol(rest + 1, NULL, 10) : 0;
    return number > 0 && number <= count && count < 100 ? (int)(100 * (number - 1) / count) : -1;
}
