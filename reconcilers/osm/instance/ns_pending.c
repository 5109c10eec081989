#include "reconcilers/osm/instance/ns_pending.h"

#include "base/text.h"
#include "reconcilers/osm/instance/history.h"

json_t *ns_pending_new(const NsStep *step, const NsFacts *facts)
{
    json_t *pending = json_object();
    json_put_text(pending, "type", ns_step_type(step));
    json_put_text(pending, "sentAt", time_text_micro(clock_wall()).text);
    json_put_text(pending, "instanceId", ns_id(facts->instance));
    json_put_text(pending, "after", ns_id(ns_newest(facts)));
    if (step->action == NS_UPGRADE) {
        json_put_text(pending, "memberIndex", json_text_at(step->request, "member_vnf_index"));
        json_put_text(pending, "kdu", json_text_at(step->request, "kdu_name"));
    }
    return pending;
}

/* A request that was stored without a type fits any operation. */
static bool fits(const json_t *pending, const json_t *operation)
{
    const char *type = json_text_at(pending, "type");
    return !*type || (streq(type, history_type(operation)) &&
                      history_is_about(operation, json_text_at(pending, "memberIndex"),
                                       json_text_at(pending, "kdu")));
}

const json_t *ns_pending_effect(const json_t *pending, const NsFacts *facts)
{
    const json_t *effect = NULL;
    JSON_EACH(operation, pending ? facts->operations : NULL) {
        if (streq(ns_id(operation), json_text_at(pending, "after")))
            effect = NULL;
        else if (!effect && fits(pending, operation))
            effect = operation;
    }
    return effect;
}

void ns_pending_answered(json_t *pending)
{
    json_put(pending, "sentAt", NULL);
}

NsPendingState ns_pending_state(const json_t *pending, const NsFacts *facts, Usec wall)
{
    const char *id = json_text_at(pending, "instanceId");
    bool instance_is_gone = *id && !json_find(facts->same_name, "_id", id);
    if (!json_at(pending, "sentAt") || instance_is_gone || ns_pending_effect(pending, facts))
        return NS_PENDING_OVER;

    Usec age = wall - json_time_at(pending, "sentAt", 0);
    if (-NS_GRACE_PERIOD < age && age < NS_GRACE_PERIOD)
        return NS_PENDING_AWAITED;
    return NS_PENDING_UNKNOWN;
}
