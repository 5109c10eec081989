#include "server/broker/tombstones.h"

#include "base/file.h"
#include "base/text.h"

static void on_change(void *data, const Change *change)
{
    Departed *departed = data;
    if (change->after || !path_below(object_key(change->before), departed->namespace))
        return;
    LOCKED(&departed->mutex);
    replace_string(&departed->keys[departed->total++ % DEPARTED_MAX],
                   xstrdup(object_key(change->before)));
}

void departed_watch(Departed *departed, Cache *cache, const char *namespace)
{
    *departed = (Departed){cache, namespace, MUTEX_INIT, xcalloc(DEPARTED_MAX, sizeof(char *))};
    cache_listen(cache, on_change, departed);
}

void departed_done(Departed *departed)
{
    for (size_t i = 0; i < MIN(departed->total, DEPARTED_MAX); i++)
        free(departed->keys[i]);
    free(departed->keys);
}

bool departed_has(Departed *departed, const char *key)
{
    if (cache_has(departed->cache, key))
        return true;
    LOCKED(&departed->mutex);
    for (size_t i = 0; i < MIN(departed->total, DEPARTED_MAX); i++)
        if (streq(departed->keys[i], key))
            return true;
    return false;
}
