/* Removes each sandbox whose operation is over, however that came about: it ended, or its resource
 * was abandoned, forced away or replaced while the operator was down. */

#include "base/text.h"
#include "controller/runtime/finalizer.h"
#include "reconcilers/services/drivers/bundle/sandbox.h"
#include "reconcilers/services/family.h"
#include "reconcilers/services/identity.h"

/* A resource that has just been restored will take its operation up again from its record. */
static bool is_running(const json_t *owner, const char *operation_id)
{
    Operation operation = operation_in(json_at(owner, "status"));
    return identity_is_inherited(owner) || (operation.running && streq(operation.id, operation_id));
}

/* The id of the operation that a cached owner, or NULL, shows as running; otherwise "". */
static char *running_id_of(const Object *owner)
{
    AUTO(char) *text = owner ? object_text(owner) : xstrdup("");
    Span object = span_of(text);
    return operation_runs_in(object) ? scan_string(scan_path(object, "status.lastOperation.id"))
                                     : xstrdup("");
}

/* Waiting for the owner in the usual way would wake the janitor at every step of a playbook. */
static void on_owner(void *janitor, const Change *change)
{
    AUTO(char) *before = running_id_of(change->before);
    AUTO(char) *after = *before ? running_id_of(change->after) : NULL;
    if (*before && !streq(before, after))
        controller_wake(janitor, sandbox_names(before).namespace);
}

/* If so, on_owner wakes the janitor when that ends. */
static bool cache_shows_running(const Reconcile *r, Ref owner, const char *operation_id)
{
    AUTO(char) *key = ref_key(owner);
    AUTO(Object) *cached = cache_get(manager_cache(r->manager, owner.resource), key);
    AUTO(char) *running = running_id_of(cached);
    return *running && streq(running, operation_id);
}

/* Whether Kubernetes will do the rest. A pod that has removed its label is not in the cache. */
static bool is_dismantled(Reconcile *r, Ref pod)
{
    if (!is_deleting(r->object))
        return false;
    AUTO(json_t) *cached = reconcile_get(r, pod);
    AUTO(json_t) *live = NULL;
    Error ignored;
    return (cached || kube_find(r->kube, pod, &live, &ignored) == 0) &&
           !has_finalizer(cached ?: live, POD_FINALIZER);
}

/* A namespace that is gone has no shard, so any shard cleans up after it. */
static int is_ours(Reconcile *r, Ref owner, bool *ret)
{
    *ret = reconcile_serves(r, owner.namespace);
    AUTO(json_t) *foreign = *ret ? NULL : reconcile_get(r, owner);
    if (*ret || foreign)
        return 0;

    AUTO(json_t) *namespace = NULL;
    if (kube_find(r->kube, (Ref){&NAMESPACE, NULL, owner.namespace}, &namespace, &r->error) < 0)
        return -1;
    *ret = !namespace;
    return 0;
}

static Outcome janitor_reconcile(Reconcile *r)
{
    const char *id = label_of(r->object, OPERATION_LABEL);
    SandboxNames names = sandbox_names(id);
    if (!streq(r->name, names.namespace))
        return outcome_unchanged();

    AUTO(char) *owner_text = xstrdup(annotation_of(r->object, OWNER_ANNOTATION));
    char *rest = owner_text;
    const char *kind = strsep(&rest, "/");
    const Resource *resource =
        streq(kind, SERVICE_BINDING.kind) ? &SERVICE_BINDING : &SERVICE_INSTANCE;
    if (!streq(kind, resource->kind) || !rest)
        return outcome_unchanged();
    const char *namespace = strsep(&rest, "/");
    Ref owner = {resource, namespace, text_or(rest, "")};

    bool ours = false;
    if (is_ours(r, owner, &ours) < 0)
        return outcome_retry(r, "CannotClean");

    Ref pod_ref = {&SANDBOX_POD, names.namespace, names.name};
    if (!ours || is_dismantled(r, pod_ref) || cache_shows_running(r, owner, id))
        return outcome_unchanged();

    AUTO(json_t) *cached = reconcile_get(r, owner);
    if (is_running(cached, id))
        return outcome_unchanged();

    /* A cache that lags must not cost a playbook its pod, nor leave a pod its finalizer. */
    AUTO(json_t) *live = NULL;
    AUTO(json_t) *pod = NULL;
    if (kube_find(r->kube, owner, &live, &r->error) < 0 ||
        kube_find(r->kube, pod_ref, &pod, &r->error) < 0)
        return outcome_retry(r, "CannotClean");
    if (is_running(live, id))
        return outcome_unchanged();

    if (sandbox_remove(r->kube, r->object, pod, &r->error) < 0)
        return outcome_retry(r, "CannotClean");
    return outcome_unchanged();
}

void janitor_install(Manager *manager)
{
    Controller *janitor = manager_control(
        manager, &(ControllerSpec){"sandbox", &SANDBOX, janitor_reconcile, .has_no_status = true});
    cache_listen(manager_cache(manager, &SERVICE_INSTANCE), on_owner, janitor);
    cache_listen(manager_cache(manager, &SERVICE_BINDING), on_owner, janitor);
}
