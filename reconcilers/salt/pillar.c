#include "reconcilers/salt/pillar.h"

#include "base/redact.h"
#include "base/text.h"
#include "controller/secret.h"

void pillar_done(Pillar *pillar)
{
    json_decref(pillar->values);
    json_decref(pillar->secrets);
    free(pillar->versions);
}

static void merge(json_t *into, const json_t *values)
{
    AUTO(json_t) *copy = json_deep_copy(values);
    if (copy)
        json_object_update_recursive(into, copy);
}

int pillar_gather(Reconcile *r, const json_t *step, Pillar *pillar)
{
    *pillar = (Pillar){json_object(), json_array(), xstrdup("")};
    merge(pillar->values, json_at(r->spec, "pillar"));

    JSON_EACH(source, json_at(r->spec, "pillarFrom")) {
        AUTO(json_t) *values = NULL;
        AUTO(char) *version = NULL;
        if (secret_read_mapping(r->kube, r->namespace, json_at(source, "secretKeyRef"), &values,
                                &version, &r->error) < 0)
            return fail_within(&r->error, "spec.pillarFrom");
        merge(pillar->values, values);
        secrets_add(pillar->secrets, values);
        replace_string(&pillar->versions,
                       format("%s%s%s", pillar->versions, *pillar->versions ? "," : "", version));
    }
    merge(pillar->values, json_at(step, "pillar"));

    AUTO(char) *text = json_print(pillar->values);
    if (strlen(text) > PILLAR_MAX)
        return fail(&r->error, ERROR_INVALID, "the pillar of step %s is larger than %zu KiB",
                    json_text_at(step, "name"), PILLAR_MAX / KIB);
    return 0;
}
