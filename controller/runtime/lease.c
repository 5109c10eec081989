#include "controller/runtime/lease.h"

#include "base/text.h"

void observed_lease_done(ObservedLease *observed)
{
    json_decref(observed->spec);
}

bool lease_is_available(const json_t *lease, const char *identity, ObservedLease *observed,
                        Usec now)
{
    const json_t *spec = json_at(lease, "spec");
    if (!json_equal(spec, observed->spec)) {
        observed_lease_done(observed);
        *observed = (ObservedLease){json_deep_copy(spec), now};
    }

    const char *holder = json_text_at(spec, "holderIdentity");
    Usec duration = json_int_at(spec, "leaseDurationSeconds") * SECONDS;
    return !*holder || streq(holder, identity) || now - observed->since >= duration;
}

void lease_hold(json_t *lease, const char *identity, Usec wall)
{
    TimeText now = time_text_micro(wall);
    if (!streq(json_text_at(lease, "spec.holderIdentity"), identity)) {
        const json_t *transitions = json_at(lease, "spec.leaseTransitions");
        json_put(lease, "spec.leaseTransitions",
                 json_integer(transitions ? json_integer_value(transitions) + 1 : 0));
        json_put_text(lease, "spec.holderIdentity", identity);
        json_put_text(lease, "spec.acquireTime", now.text);
    }
    json_put_text(lease, "spec.renewTime", now.text);
    json_put(lease, "spec.leaseDurationSeconds", json_integer(LEASE_DURATION / SECONDS));
}

void lease_release(json_t *lease)
{
    json_put(lease, "spec.holderIdentity", json_string(""));
    json_put(lease, "spec.leaseDurationSeconds", json_integer(1));
}
