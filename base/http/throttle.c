#include "base/http/throttle.h"

#include <stdio.h>

#include "base/json.h"
#include "base/text.h"
#include "base/thread.h"

static Mutex mutex = MUTEX_INIT;
static json_t *throttled; /* {until, message}, by peer or by tenant_key */
static _Thread_local const char *thread_tenant;

void throttle_set_tenant(const char *tenant)
{
    thread_tenant = tenant;
}

static char *tenant_key(const char *peer)
{
    return format("%s\n%s", peer, text_or(thread_tenant, ""));
}

static void drop_expired(void)
{
    const char *key;
    json_t *entry;
    void *next;
    json_object_foreach_safe(throttled, next, key, entry)
        if (json_int_at(entry, "until") <= clock_now())
            json_object_del(throttled, key);
}

void throttle_note(const char *peer, const char *server, int status, Usec retry_after)
{
    if (retry_after == 0 || !(status == 403 || status == 408 || status == 429 || status >= 500))
        return;
    json_int_t until = clock_now() + retry_after;
    AUTO(char) *message = format("%s answered HTTP %d with Retry-After; waiting until %s", server,
                                 status, time_text(clock_wall() + retry_after).text);
    AUTO(char) *key = status == 503 ? xstrdup(peer) : tenant_key(peer);

    LOCKED(&mutex);
    throttled = throttled ?: json_object();
    drop_expired();
    if (until > json_int_at(json_object_get(throttled, key), "until"))
        json_object_set_new_nocheck(
            throttled, key,
            json_pack("{sI so}", "until", until, "message", json_string_nocheck(message)));
}

Throttle throttle_of(const char *peer)
{
    AUTO(char) *key = tenant_key(peer);
    LOCKED(&mutex);
    const json_t *own = json_object_get(throttled, key), *all = json_object_get(throttled, peer);
    const json_t *entry = json_int_at(own, "until") > json_int_at(all, "until") ? own : all;
    Throttle throttle = {json_int_at(entry, "until")};
    if (throttle.until <= clock_now())
        return (Throttle){0};
    (void)snprintf(throttle.message, sizeof throttle.message, "%s", json_text_at(entry, "message"));
    return throttle;
}
