#include "reconcilers/services/binding/secret.h"

#include "base/base64.h"
#include "base/text.h"
#include "controller/runtime/finalizer.h"
#include "controller/runtime/names.h"

/* Its value is the binding's id, which outlasts a restore as an owner's UID does not. */
#define BINDING_LABEL "lastop.dev/binding"

const Resource BINDING_SECRET = {"v1", "Secret", "secrets", .selector = BINDING_LABEL,
                                 .metadata_only = true};

const char *binding_secret_name(const Reconcile *r)
{
    return text_or(json_text_at(r->spec, "secretName"), r->name);
}

static Ref secret_ref(const Reconcile *r)
{
    return (Ref){&BINDING_SECRET, r->namespace, binding_secret_name(r)};
}

bool binding_secret_is_intact(Reconcile *r)
{
    AUTO(json_t) *secret = reconcile_get(r, secret_ref(r));
    return secret && streq(json_text_at(secret, "metadata.resourceVersion"),
                           json_text_at(r->status.draft, "binding.resourceVersion"));
}

/* Gives the Secret, or NULL if there is none. */
static int find_own(Reconcile *r, json_t **ret)
{
    AUTO(json_t) *secret = NULL;
    json_decref(reconcile_get(r, secret_ref(r)));
    if (kube_find(r->kube, secret_ref(r), &secret, &r->error) < 0)
        return fail_within(&r->error, "cannot read Secret %s", binding_secret_name(r));
    if (secret && (!*finalizer_id(r) || !streq(label_of(secret, BINDING_LABEL), finalizer_id(r))))
        return fail(&r->error, ERROR_EXISTS,
                    "Secret %s exists and is not this binding's; delete it, or make a binding with "
                    "another spec.secretName",
                    name_of(secret));
    *ret = TAKE(secret);
    return 0;
}

int binding_secret_check_name(Reconcile *r)
{
    AUTO(json_t) *secret = NULL;
    return find_own(r, &secret);
}

static void fill(const Reconcile *r, json_t *secret, const json_t *entries)
{
    json_put(secret, "data", json_object());
    JSON_EACH_MEMBER(key, value, entries) {
        /* By its length, since it may hold a NUL. */
        AUTO(char) *encoded = base64_encode(json_text(value), json_string_length(value));
        json_object_set_new(json_at(secret, "data"), key, json_string(encoded));
    }

    set_label(secret, MANAGED_BY_LABEL, MANAGED_BY);
    set_label(secret, BINDING_LABEL, finalizer_id(r));
    if (!streq(owner_of(secret), uid_of(r->object)))
        set_owner(secret, r->resource, r->object);
}

static int store(Reconcile *r, const json_t *entries, json_t **ret)
{
    AUTO(json_t) *live = NULL;
    if (find_own(r, &live) < 0)
        return -1;

    AUTO(char) *type = format("servicebinding.io/%s", json_text_at(entries, "type"));
    AUTO(json_t) *wanted = json_deep_copy(live) ?: object_make(secret_ref(r));
    json_put_text(wanted, "type", type);
    fill(r, wanted, entries);
    if (json_equal(wanted, live)) {
        *ret = TAKE(live);
        return 0;
    }

    if (live && streq(json_text_at(live, "type"), type) && !json_bool_at(live, "immutable"))
        return kube_update(r->kube, &SECRET, wanted, ret, &r->error);
    if (live && kube_delete(r->kube, secret_ref(r), uid_of(live), &r->error) < 0)
        return -1;
    json_put(wanted, "metadata.resourceVersion", NULL);
    json_put(wanted, "metadata.uid", NULL);
    json_put(wanted, "immutable", NULL);
    return kube_create(r->kube, &SECRET, wanted, ret, &r->error);
}

int binding_secret_write(Reconcile *r, const json_t *entries)
{
    AUTO(json_t) *secret = NULL;
    if (store(r, entries, &secret) < 0) {
        /* Whoever follows status to a Secret must not be led to someone else's. */
        if (r->error.code == ERROR_EXISTS)
            json_put(r->status.draft, "binding", NULL);
        return -1;
    }
    json_put(r->status.draft, "binding",
             json_pack("{ss ss}", "name", name_of(secret), "resourceVersion",
                       json_text_at(secret, "metadata.resourceVersion")));
    return 0;
}

int binding_secret_release(Reconcile *r, bool keep)
{
    AUTO(json_t) *secret = NULL;
    if (find_own(r, &secret) < 0)
        return r->error.code == ERROR_EXISTS ? 0 : -1;
    if (!secret)
        return 0;
    if (!keep)
        return kube_delete(r->kube, secret_ref(r), uid_of(secret), &r->error);

    json_put(secret, "metadata.ownerReferences", NULL);
    json_object_del(json_at(secret, "metadata.labels"), MANAGED_BY_LABEL);
    json_object_del(json_at(secret, "metadata.labels"), BINDING_LABEL);
    return kube_update(r->kube, &SECRET, secret, NULL, &r->error);
}
