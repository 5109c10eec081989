#include "controller/runtime/in_use.h"

#include "base/text.h"
#include "controller/runtime/finalizer.h"

#define IN_USE_LABEL "lastop.dev/in-use"
/* The kinds that hold an object. A process removes only those that it reconciles. */
#define USED_BY_ANNOTATION "lastop.dev/used-by"

static const Resource HELD_SECRET = {"v1", "Secret", "secrets", .selector = IN_USE_LABEL,
                                     .metadata_only = true};

/* The controller that removes the finalizer from unused objects of one kind. */
typedef struct {
    char *name;
    const Use **uses;
    size_t count;
} Releaser;

static const Resource *cached_as(const Use *use)
{
    return use->used == &SECRET ? &HELD_SECRET : use->used;
}

static int set_holders(Reconcile *r, const Resource *resource, const json_t *held,
                       const char *holders)
{
    AUTO(json_t) *patch = finalizer_patch(held, IN_USE_FINALIZER, *holders);
    json_put(patch, "metadata.labels", json_pack("{ss?}", IN_USE_LABEL, *holders ? "true" : NULL));
    json_put(patch, "metadata.annotations",
             json_pack("{ss?}", USED_BY_ANNOTATION, *holders ? holders : NULL));

    Error error;
    if (kube_patch(r->kube, ref_to(resource, held), patch, NULL, &error) == 0 ||
        error.code == ERROR_NOT_FOUND)
        return 0;
    r->error = error;
    return fail_within(&r->error, "cannot %s %s %s", *holders ? "hold" : "let go of",
                       resource->kind, name_of(held));
}

static bool still_holds(Reconcile *r, const char *kind)
{
    const Releaser *releaser = r->data;
    bool is_ours = false;
    for (size_t i = 0; i < releaser->count; i++) {
        const Use *use = releaser->uses[i];
        if (!streq(use->user->kind, kind) ||
            !(use->user->cluster_scoped || manager_serves(r->manager, r->key)))
            continue;
        if (reconcile_count(r, use->user, use->index, r->key) > 0)
            return true;
        is_ours = true;
    }
    return !is_ours;
}

static Outcome releaser_reconcile(Reconcile *r)
{
    const char *before = annotation_of(r->object, USED_BY_ANNOTATION);
    if (!*before && !has_finalizer(r->object, IN_USE_FINALIZER))
        return outcome_unchanged();

    /* With the annotation lost, any of our kinds may be a holder. */
    const Releaser *releaser = r->data;
    AUTO(Buf) candidates = buf_make(BUF_UNLIMITED);
    buf_add_text(&candidates, before);
    for (size_t i = 0; !*before && i < releaser->count; i++)
        buf_printf(&candidates, "%s,", releaser->uses[i]->user->kind);

    AUTO(Buf) after = buf_make(BUF_UNLIMITED);
    for (char *rest = candidates.data, *kind; (kind = strsep(&rest, ","));)
        if (*kind && !list_contains(buf_text(&after), kind) && still_holds(r, kind))
            buf_printf(&after, "%s%s", after.size ? "," : "", kind);

    if ((!*before || !streq(before, buf_text(&after))) &&
        set_holders(r, r->resource, r->object, buf_text(&after)) < 0)
        return outcome_retry(r, "CannotRelease");
    return outcome_unchanged();
}

static void releaser_free(void *data)
{
    Releaser *releaser = data;
    free(releaser->name);
    free(releaser->uses);
    free(releaser);
}

static Releaser *releaser_for(Manager *manager, const Resource *resource)
{
    AUTO(char) *name = format("%s-in-use", resource->plural);
    const Controller *existing = manager_controller(manager, name);
    if (existing)
        return controller_spec(existing)->data;

    Releaser *releaser = NEW(Releaser, TAKE(name));
    manager_control(manager, &(ControllerSpec){releaser->name, resource, releaser_reconcile,
                                               .data = releaser, .has_no_status = true,
                                               .in_every_shard = true});
    manager_on_exit(manager, releaser_free, releaser);
    return releaser;
}

void in_use_track(Manager *manager, const Use *use)
{
    Releaser *releaser = releaser_for(manager, cached_as(use));
    APPEND(releaser->uses, releaser->count, use);
    cache_add_index(manager_watch(manager, use->user), use->index);
}

static bool is_held(const json_t *object, const Use *use)
{
    return has_finalizer(object, IN_USE_FINALIZER) && *label_of(object, IN_USE_LABEL) &&
           list_contains(annotation_of(object, USED_BY_ANNOTATION), use->user->kind);
}

/* The releaser asks the same index, so the two never disagree about what is in use. */
static char *needed_key(const Reconcile *r, const Use *use)
{
    AUTO(Object) *user = cache_get(manager_cache(r->manager, use->user), r->key);
    AUTO(char) *text = user ? object_text(user) : NULL;
    return text ? index_value(use->index, span_of(text)) : xstrdup("");
}

int in_use_hold(Reconcile *r, const Use *use)
{
    AUTO(char) *key = needed_key(r, use);
    char *name = key;
    const char *namespace = use->used->cluster_scoped ? NULL : strsep(&name, "/");
    if (is_empty(name))
        return 0;

    AUTO(json_t) *cached = reconcile_get(r, (Ref){cached_as(use), namespace, name});
    if (is_held(cached, use))
        return 0;

    AUTO(json_t) *live = NULL;
    if (kube_find(r->kube, (Ref){use->used, namespace, name}, &live, &r->error) < 0)
        return fail_within(&r->error, "cannot hold %s %s", use->used->kind, name);
    if (!live || is_held(live, use) ||
        (is_deleting(live) && !has_finalizer(live, IN_USE_FINALIZER)))
        return 0;

    const char *others = annotation_of(live, USED_BY_ANNOTATION);
    AUTO(char) *holders = list_contains(others, use->user->kind)
                              ? xstrdup(others)
                              : format("%s%s%s", others, *others ? "," : "", use->user->kind);
    return set_holders(r, use->used, live, holders);
}
