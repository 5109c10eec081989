#include "reconcilers/osm/instance/ns_status.h"

#include "base/text.h"
#include "reconcilers/osm/instance/layout.h"

#define CHANGES_MAX 1000

void ns_status_resolve(Status *status)
{
    json_put(status->draft, "request", NULL);
}

void ns_status_hold(Status *status, const char *instance_id)
{
    static const char *const about_it[] = {"keptValues", "nsState", "addresses", "outdatedPackages",
                                           "changingValues"};
    if (streq(json_text_at(status->draft, "instanceId"), instance_id))
        return;
    for (size_t i = 0; i < COUNT(about_it); i++)
        json_put(status->draft, about_it[i], NULL);
    json_put_text(status->draft, "instanceId", instance_id);
}

static void put_list(json_t *draft, const char *key, json_t *owned)
{
    AUTO(json_t) *list = owned;
    json_put(draft, key, json_array_size(list) ? TAKE(list) : NULL);
}

/* The management address of each VNF that has one. */
static json_t *addresses_of(const NsFacts *facts)
{
    json_t *addresses = json_array();
    JSON_EACH(function, facts->functions) {
        AUTO(char) *member = layout_member_of(function);
        if (*json_text_at(function, "ip-address"))
            json_array_append_new(addresses, json_pack("{ss ss}", "memberIndex", member, "address",
                                                       json_text_at(function, "ip-address")));
    }
    return addresses;
}

void ns_status_observe(Status *status, const NsStep *step, const NsFacts *facts)
{
    json_t *draft = status->draft;
    put_list(draft, "warnings", json_incref(step->warnings));
    ns_status_hold(status, step->owns ? ns_id(facts->instance) : "");
    if (!step->owns)
        return;

    json_put_text(draft, "nsState", json_text_at(facts->instance, "nsState"));
    put_list(draft, "addresses", addresses_of(facts));
    put_list(draft, "outdatedPackages", ns_outdated_packages(facts));
    if (!step->kept)
        return;
    json_t *changes = json_copy(step->changes);
    while (json_array_size(changes) > CHANGES_MAX)
        json_array_remove(changes, json_array_size(changes) - 1);
    put_list(draft, "changingValues", changes);
    json_put(draft, "keptValues", json_incref(step->kept));
}
