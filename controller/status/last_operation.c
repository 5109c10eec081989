#include "controller/status/last_operation.h"

#include "base/text.h"

static const char *const state_names[] = {"",       "Queued",    "InProgress", "Succeeded",
                                          "Failed", "Cancelled", "Unknown"};

const char *operation_state_name(OperationState state)
{
    return state_names[state];
}

Operation operation_from(const json_t *entry)
{
    Operation operation = {
        .id = json_text_at(entry, "id"),
        .type = json_text_at(entry, "type"),
        .reason = json_text_at(entry, "reason"),
        .description = json_text_at(entry, "description"),
        .generation = json_int_at(entry, "generation"),
        .started_at = json_time_at(entry, "startedAt", 0),
        .finished_at = json_time_at(entry, "finishedAt", 0),
    };
    for (OperationState state = 0; state < COUNT(state_names); state++)
        if (streq(json_text_at(entry, "state"), state_names[state]))
            operation.state = state;
    operation.running =
        operation.state == OPERATION_QUEUED || operation.state == OPERATION_IN_PROGRESS;
    return operation;
}

Operation operation_in(const json_t *status)
{
    return operation_from(json_at(status, "lastOperation"));
}

bool operation_runs_in(Span object)
{
    Span state = scan_path(object, "status.lastOperation.state");
    return span_is(state, "\"Queued\"") || span_is(state, "\"InProgress\"");
}

static char *running_in(Span object)
{
    return xstrdup(operation_runs_in(object) ? "yes" : "");
}

const Index BY_RUNNING = {"running", running_in};

int progress_in(const char *description)
{
    const char *number = description + strspn(description, " \t[(");
    size_t digits = strspn(number, "0123456789");
    const char *rest = number + digits;
    if (*rest == '.' || *rest == ',')
        rest += 1 + strspn(rest + 1, "0123456789");
    if (digits == 0 || digits > 3 || rest[*rest == ' '] != '%')
        return NO_PROGRESS;

    long percent = strtol(number, NULL, 10);
    return percent <= 100 ? (int)percent : NO_PROGRESS;
}
