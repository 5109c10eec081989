#include "controller/status/observer.h"

#include "base/text.h"

bool observe_transitions(const json_t *before, const json_t *after, Observer *observer, void *data)
{
    const json_t *history = json_at(after, "history");
    Operation known = operation_in(before);
    bool any_ended = false;

    /* The history has the newest first, and position 0 stands for lastOperation. */
    for (size_t position = json_array_size(history) + 1; position-- > 0;) {
        Operation operation =
            position ? operation_from(json_array_get(history, position - 1)) : operation_in(after);
        bool is_known = streq(operation.id, known.id);
        if (!*operation.id || (is_known && !known.running) ||
            json_find(json_at(before, "history"), "id", operation.id))
            continue;
        if (!is_known)
            observer(data, TRANSITION_STARTED, &operation);
        if (!operation.running)
            observer(data, TRANSITION_ENDED, &operation);
        any_ended |= !operation.running;
    }
    return any_ended;
}
