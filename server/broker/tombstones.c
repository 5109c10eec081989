#include "server/broker/tombstones.h"

#include "base/file.h"

static void on_change(void *data, const Change *change)
{
    Tombstones *tombstones = data;
    if (change->after || !path_below(object_key(change->before), tombstones->namespace))
        return;
    LOCKED(&tombstones->mutex);
    json_t *keys = tombstones->keys;
    json_object_del(keys, object_key(change->before));
    json_set_add(keys, object_key(change->before));
    if (json_object_size(keys) > TOMBSTONES_MAX)
        json_object_del(keys, json_object_iter_key(json_object_iter(keys)));
}

void tombstones_watch(Tombstones *tombstones, Cache *cache, const char *namespace)
{
    *tombstones = (Tombstones){cache, namespace, MUTEX_INIT, json_object()};
    cache_listen(cache, on_change, tombstones);
}

void tombstones_done(Tombstones *tombstones)
{
    json_decref(tombstones->keys);
}

bool tombstones_has(Tombstones *tombstones, const char *key)
{
    if (cache_has(tombstones->cache, key))
        return true;
    LOCKED(&tombstones->mutex);
    return json_object_get(tombstones->keys, key);
}
