#include "controller/status/summary.h"

#include "base/text.h"
#include "controller/status/last_operation.h"

static json_t *make_summary(const char *state, json_t *progress)
{
    return json_pack("{ss sO*}", "state", state, "progress", progress);
}

json_t *summary_of(const json_t *status)
{
    const json_t *conditions = json_at(status, "conditions");
    const json_t *ready = json_find(conditions, "type", "Ready");
    if (!ready)
        return NULL;

    Operation last = operation_in(status);
    const char *state = json_text_at(status, "lastOperation.state");
    json_t *progress = json_at(status, "lastOperation.progress");
    if (streq(json_text_at(ready, "status"), "True"))
        return last.state == OPERATION_SUCCEEDED ? make_summary(state, progress)
                                                 : make_summary("Ready", NULL);

    bool stalled = json_find(conditions, "type", "Stalled");
    if (last.running && !stalled)
        return make_summary(state, last.state == OPERATION_IN_PROGRESS ? progress : NULL);

    bool is_the_cause = streq(last.reason, json_text_at(ready, "reason")) ||
                        (stalled && last.generation == json_int_at(status, "observedGeneration"));
    if (last.state > OPERATION_SUCCEEDED && is_the_cause)
        return make_summary(state, NULL);
    return make_summary(stalled ? "Stalled" : "Waiting", NULL);
}
