#include "controller/runtime/write_backoff.h"

#include "base/json.h"
#include "base/text.h"
#include "base/thread.h"
#include "controller/runtime/queue.h"

struct WriteBackoff {
    Mutex mutex;
    json_t *failed; /* by key: {version, delay, until} */
};

WriteBackoff *write_backoff_new(void)
{
    return NEW(WriteBackoff, MUTEX_INIT, json_object());
}

void write_backoff_free(WriteBackoff *backoff)
{
    if (backoff)
        json_decref(backoff->failed);
    free(backoff);
}

void write_backoff_failed(WriteBackoff *backoff, const char *key, const char *version, Usec longest,
                          Usec now)
{
    LOCKED(&backoff->mutex);
    Usec last = json_int_at(json_object_get(backoff->failed, key), "delay");
    json_int_t delay = MIN(MAX(2 * last, BACKOFF_FIRST), longest);
    json_object_set_new(
        backoff->failed, key,
        json_pack("{ss sI sI}", "version", version, "delay", delay, "until", now + delay));
}

void write_backoff_reset(WriteBackoff *backoff, const char *key)
{
    LOCKED(&backoff->mutex);
    json_object_del(backoff->failed, key);
}

Usec write_backoff_left(WriteBackoff *backoff, const char *key, const char *version, Usec now)
{
    LOCKED(&backoff->mutex);
    const json_t *entry = json_object_get(backoff->failed, key);
    if (!streq(json_text_at(entry, "version"), version))
        return 0;
    return MAX(json_int_at(entry, "until") - now, 0);
}
