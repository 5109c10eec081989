#include "reconcilers/services/drivers/backends.h"

#include "base/text.h"

static const Backend *const backends[] = {&BUNDLE_BACKEND, &BROKER_BACKEND};

const Backend *backend_for(const Choice *choice)
{
    return json_at(choice->offering, "spec.brokerRef") ? &BROKER_BACKEND : &BUNDLE_BACKEND;
}

const Backend *backend_of(const json_t *resolved_instance)
{
    for (size_t i = 0; i < COUNT(backends); i++)
        if (streq(json_text_at(resolved_instance, "backend"), backends[i]->name))
            return backends[i];
    return NULL;
}

bool backend_is_active(Reconcile *r)
{
    for (size_t i = 0; i < COUNT(backends); i++)
        if (backends[i]->is_active && backends[i]->is_active(r))
            return true;
    return false;
}
