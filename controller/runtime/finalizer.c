#include "controller/runtime/finalizer.h"

#include "base/text.h"

#define ATTEMPTS 5

bool has_finalizer(const json_t *object, const char *finalizer)
{
    return json_contains(json_at(object, "metadata.finalizers"), finalizer);
}

json_t *finalizer_patch(const json_t *object, const char *finalizer, bool wanted)
{
    json_t *finalizers = json_array();
    JSON_EACH(other, json_at(object, "metadata.finalizers"))
        if (!streq(json_text(other), finalizer))
            json_array_append(finalizers, other);
    if (wanted)
        json_array_append_new(finalizers, json_string(finalizer));

    return json_pack("{s{ss so}}", "metadata", "resourceVersion",
                     json_text_at(object, "metadata.resourceVersion"), "finalizers", finalizers);
}

const char *finalizer_id(const Reconcile *r)
{
    const char *annotated = annotation_of(r->object, ID_ANNOTATION);
    return text_or(json_text_at(r->status.draft, "id"), text_is_uuid(annotated) ? annotated : "");
}

int finalizer_claim(Reconcile *r)
{
    AUTO(char) *id = xstrdup(text_or(finalizer_id(r), uid_of(r->object)));

    if (!has_finalizer(r->object, FINALIZER) ||
        !streq(annotation_of(r->object, ID_ANNOTATION), id)) {
        AUTO(json_t) *patch = finalizer_patch(r->object, FINALIZER, true);
        set_annotation(patch, ID_ANNOTATION, id);

        KubeCall call = {"PATCH", ref_to(r->resource, r->object), .body = patch,
                         .content_type = MERGE_PATCH};
        AUTO(HttpReply) reply = {0};
        if (kube_call(r->kube, &call, &reply, &r->error) < 0)
            return fail_within(&r->error, "cannot add the finalizer");
        status_absorb(&r->status, &reply);
        set_annotation(r->object, ID_ANNOTATION, id);
    }

    if (!*json_text_at(r->status.draft, "id"))
        json_put_text(r->status.draft, "id", id);
    return 0;
}

Outcome finalizer_release(Reconcile *r)
{
    if (finalizer_set(r->kube, r->resource, r->object, FINALIZER, false, &r->error) < 0)
        return outcome_retry(r, "FinalizerStuck");
    r->status.gone = true;

    engine_end(&r->status, OPERATION_CANCELLED, "Abandoned", "its resource was deleted");
    status_announce(&r->status);
    return outcome_unchanged();
}

int finalizer_set(Kube *kube, const Resource *resource, const json_t *object, const char *finalizer,
                  bool wanted, Error *error)
{
    Ref ref = ref_to(resource, object);
    AUTO(json_t) *current = json_incref((json_t *)object);

    for (int attempt = 1; current && streq(uid_of(current), uid_of(object)); attempt++) {
        if (has_finalizer(current, finalizer) == wanted)
            break;

        Error problem;
        AUTO(json_t) *patch = finalizer_patch(current, finalizer, wanted);
        if (kube_patch(kube, ref, patch, NULL, &problem) == 0 || problem.code == ERROR_NOT_FOUND)
            break;
        if (problem.code != ERROR_CONFLICT || attempt == ATTEMPTS) {
            *error = problem;
            return -1;
        }

        json_decref(TAKE(current));
        if (kube_find(kube, ref, &current, error) < 0)
            return -1;
    }
    return 0;
}
