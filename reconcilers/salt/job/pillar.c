#include "reconcilers/salt/job/pillar.h"

#include "base/redact.h"
#include "base/text.h"
#include "controller/runtime/secret.h"
#include "reconcilers/salt/client/envelope.h"
#include "reconcilers/salt/client/survey.h"

void pillar_done(Pillar *pillar)
{
    json_decref(pillar->values);
    json_decref(pillar->secrets);
    free(pillar->versions);
    free(pillar->public_key);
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

int pillar_fetch_key(Reconcile *r, SaltApi *api, Pillar *pillar)
{
    AUTO(json_t) *info = NULL;
    if (!*pillar->versions)
        return 0;
    if (survey_runner(api, r->http, &info, &r->error) < 0)
        return fail_within(&r->error, "spec.pillarFrom cannot be encrypted");
    pillar->public_key = xstrdup(json_text_at(info, "publicKey"));
    return 0;
}

int pillar_argument(const Pillar *pillar, const json_t *step, const char *job_key, json_t **ret,
                    Error *error)
{
    if (!*pillar->versions) {
        *ret = json_incref(pillar->values);
        return 0;
    }

    /* The runner masks the secrets in its result, but for the ID that is looked for there. */
    AUTO(json_t) *content =
        json_pack("{sO sO ss}", "pillar", pillar->values, "secrets", pillar->secrets, "lastState",
                  json_text_at(step, "lastState"));
    AUTO(char) *text = json_print(content);
    AUTO(char) *envelope = NULL;
    if (envelope_seal(pillar->public_key ?: "", job_key, text, &envelope, error) < 0)
        return -1;
    *ret = json_string(envelope);
    return 0;
}
