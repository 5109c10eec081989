/* SaltOrchestration: a sequence whose steps are written out in the spec. */

#include "controller/runtime/in_use.h"
#include "reconcilers/salt/orchestration/sequence.h"

static char *needed_master(Span object)
{
    return operation_runs_in(object) ? key_named_at(object, "spec.masterRef.name") : xstrdup("");
}

static char *needed_pillar(Span object, size_t position)
{
    Span text = scan_path(object, "spec.pillarFrom");
    AUTO(json_t) *sources = json_loadb(text.data ?: "", text.size, 0, NULL);
    AUTO(char) *namespace = scan_string(scan_path(object, "metadata.namespace"));
    const char *name = json_text_at(json_array_get(sources, position), "secretKeyRef.name");
    return *name && operation_runs_in(object) ? format("%s/%s", namespace, name) : xstrdup("");
}

/* An index gives one value, so each of the four entries that pillarFrom may have has its own. */
#define DEFINE_PILLAR_INDEX(position)                                                              \
    static char *needed_pillar_##position(Span object)                                             \
    {                                                                                              \
        return needed_pillar(object, position);                                                    \
    }                                                                                              \
    static const Index PILLAR_##position = {"pillar" #position, needed_pillar_##position};
DEFINE_PILLAR_INDEX(0)
DEFINE_PILLAR_INDEX(1)
DEFINE_PILLAR_INDEX(2)
DEFINE_PILLAR_INDEX(3)

static const Use USES[] = {
    {&SALT_ORCHESTRATION, &SALT_MASTER, &(Index){"master", needed_master}},
    {&SALT_ORCHESTRATION, &SECRET, &PILLAR_0},
    {&SALT_ORCHESTRATION, &SECRET, &PILLAR_1},
    {&SALT_ORCHESTRATION, &SECRET, &PILLAR_2},
    {&SALT_ORCHESTRATION, &SECRET, &PILLAR_3},
};

static Outcome reconcile(Reconcile *r)
{
    if (sequence_claim(r, "orchestrate") < 0)
        return outcome_retry(r, "CannotClaim");
    if (!operation_in(r->status.draft).running)
        return sequence_finalize(r);

    for (size_t i = 0; i < COUNT(USES); i++)
        if (in_use_hold(r, &USES[i]) < 0)
            return outcome_retry(r, "CannotClaim");
    return sequence_advance(r, &(Sequence){json_text_at(r->spec, "masterRef.name"),
                                           json_at(r->spec, "steps"), json_at(r->spec, "finally")});
}

static void forget(void *data, const char *key)
{
    tracker_forget(((Salt *)data)->tracker, &SALT_ORCHESTRATION, key);
}

void salt_orchestrations_install(Manager *manager, Salt *salt)
{
    manager_control(manager, &(ControllerSpec){"saltorchestration", &SALT_ORCHESTRATION, reconcile,
                                               forget, .data = salt});
    for (size_t i = 0; i < COUNT(USES); i++)
        in_use_track(manager, &USES[i]);
}
