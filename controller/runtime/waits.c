#include "controller/runtime/waits.h"

Waits waits_make(void)
{
    return (Waits){json_object(), json_object()};
}

void waits_done(Waits *waits)
{
    json_decref(waits->by_topic);
    json_decref(waits->by_key);
}

static void add_to_set(json_t *map, const char *name, const char *member)
{
    if (!json_object_get(map, name))
        json_object_set_new_nocheck(map, name, json_object());
    json_set_add(json_object_get(map, name), member);
}

void waits_add(Waits *waits, const char *key, const char *topic)
{
    add_to_set(waits->by_topic, topic, key);
    add_to_set(waits->by_key, key, topic);
}

void waits_forget(Waits *waits, const char *key)
{
    JSON_EACH_MEMBER(topic, member, json_object_get(waits->by_key, key)) {
        json_t *keys = waits_for(waits, topic);
        json_object_del(keys, key);
        if (json_object_size(keys) == 0)
            json_object_del(waits->by_topic, topic);
    }
    json_object_del(waits->by_key, key);
}

json_t *waits_for(const Waits *waits, const char *topic)
{
    return json_object_get(waits->by_topic, topic);
}
