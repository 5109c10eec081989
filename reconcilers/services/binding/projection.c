/* The pod template's annotations say what was added:
 *
 *     lastop.dev/binding-<hash>        the credentials' serial
 *     lastop.dev/binding-<hash>-env    "container/VARIABLE,…"
 *     lastop.dev/binding-root          the containers that were given SERVICE_BINDING_ROOT
 */

#include "reconcilers/services/binding/projection.h"

#include "base/buf.h"
#include "base/digest.h"
#include "base/text.h"
#include "controller/runtime/kinds.h"
#include "watch/kube/resource.h"

#define ROOT_VARIABLE "SERVICE_BINDING_ROOT"
#define DEFAULT_ROOT "/bindings"
#define VOLUME_PREFIX "lastop-binding-"
#define ROOT_ANNOTATION "lastop.dev/binding-root"

/* One pass over a template. Without a projection, nothing is wanted anywhere. */
typedef struct {
    const Projection *projection;
    json_t *template;
    const char *volume, *env_annotation;
    Buf *env, *roots; /* the annotations' next values */
    size_t bound;     /* containers */
} Pass;

char *projection_serial_annotation(const char *binding)
{
    return format("lastop.dev/binding-%.10s", digest_of(DIGEST_SHA256, binding).hex);
}

static json_t *entry_in(const json_t *holder, const char *list, const char *name)
{
    return json_find(json_at(holder, list), "name", name);
}

/* Replaces the entry of that name where it is, or appends it. NULL removes it. */
static void put_entry(json_t *holder, const char *list, const char *name, json_t *owned)
{
    json_t *entries = json_at(holder, list);
    size_t at = 0;
    while (at < json_array_size(entries) &&
           !streq(json_text_at(json_array_get(entries, at), "name"), name))
        at++;

    if (!owned)
        json_array_remove(entries, at);
    else if (at < json_array_size(entries))
        json_array_set_new(entries, at, owned);
    else if (entries)
        json_array_append_new(entries, owned);
    else
        json_put(holder, list, json_pack("[o]", owned));

    if (json_array_size(json_at(holder, list)) == 0)
        json_put(holder, list, NULL);
}

/* "" removes it. */
static void put_metadata(json_t *object, const char *map, const char *key, const char *value)
{
    json_t *metadata = json_at(object, "metadata");
    if (*value)
        json_object_set_new(json_ensure_object(metadata, map), key, json_string(value));
    else
        json_object_del(json_at(metadata, map), key);
    if (json_object_size(json_at(metadata, map)) == 0)
        json_put(metadata, map, NULL);
}

static void list_add(Buf *list, const char *item)
{
    buf_printf(list, "%s%s", list->size ? "," : "", item);
}

static bool has_a_binding(const json_t *volumes_or_mounts)
{
    JSON_EACH(entry, volumes_or_mounts)
        if (starts_with(json_text_at(entry, "name"), VOLUME_PREFIX))
            return true;
    return false;
}

static int mount(Pass *pass, json_t *container, Error *error)
{
    const char *name = json_text_at(container, "name");
    const json_t *variable = entry_in(container, "env", ROOT_VARIABLE);
    const char *root = variable ? json_text_at(variable, "value") : DEFAULT_ROOT;
    if (root[0] != '/')
        return fail(error, ERROR_INVALID,
                    "container %s must give " ROOT_VARIABLE " as a plain, absolute path", name);

    AUTO(char) *path =
        format("%s%s%s", root, ends_with(root, "/") ? "" : "/", pass->projection->directory);
    const json_t *there = json_find(json_at(container, "volumeMounts"), "mountPath", path);
    if (there && !streq(json_text_at(there, "name"), pass->volume))
        return fail(error, ERROR_INVALID, "container %s already mounts something at %s", name,
                    path);

    put_entry(container, "volumeMounts", pass->volume,
              json_pack("{ss ss sb}", "name", pass->volume, "mountPath", path, "readOnly", true));
    return 0;
}

/* The variable is shared by all bindings, and goes with the last. */
static void settle_root(Pass *pass, json_t *container, bool wanted)
{
    const char *name = json_text_at(container, "name");
    const json_t *variable = entry_in(container, "env", ROOT_VARIABLE);
    bool ours = list_contains(annotation_of(pass->template, ROOT_ANNOTATION), name) &&
                streq(json_text_at(variable, "value"), DEFAULT_ROOT);

    if (wanted && !variable)
        put_entry(container, "env", ROOT_VARIABLE,
                  json_pack("{ss ss}", "name", ROOT_VARIABLE, "value", DEFAULT_ROOT));
    if (ours && !has_a_binding(json_at(container, "volumeMounts")))
        put_entry(container, "env", ROOT_VARIABLE, NULL);
    else if (ours || (wanted && !variable))
        list_add(pass->roots, name);
}

static char *variable_id(const json_t *container, const json_t *variable)
{
    return format("%s/%s", json_text_at(container, "name"), json_text_at(variable, "name"));
}

static bool is_ours(const Pass *pass, const json_t *container, const json_t *variable)
{
    AUTO(char) *id = variable_id(container, variable);
    return json_at(variable, "valueFrom.secretKeyRef") &&
           list_contains(annotation_of(pass->template, pass->env_annotation), id);
}

static int settle_env(Pass *pass, json_t *container, const json_t *wanted, Error *error)
{
    AUTO(json_t) *before = json_copy(json_at(container, "env"));
    JSON_EACH(variable, before) {
        const char *name = json_text_at(variable, "name");
        if (is_ours(pass, container, variable) && !json_find(wanted, "name", name))
            put_entry(container, "env", name, NULL);
    }

    JSON_EACH(item, wanted) {
        const char *name = json_text_at(item, "name");
        const json_t *there = entry_in(container, "env", name);
        AUTO(char) *id = variable_id(container, item);
        AUTO(json_t) *variable =
            json_pack("{ss s{s{ss ss}}}", "name", name, "valueFrom", "secretKeyRef", "name",
                      pass->projection->secret, "key", json_text_at(item, "key"));

        if (!there || is_ours(pass, container, there)) {
            put_entry(container, "env", name, TAKE(variable));
            list_add(pass->env, id);
        } else if (!json_equal(there, variable)) {
            return fail(error, ERROR_INVALID, "container %s already sets %s",
                        json_text_at(container, "name"), name);
        }
    }
    return 0;
}

static int settle_container(Pass *pass, json_t *container, Error *error)
{
    const Projection *projection = pass->projection;
    bool wanted =
        projection && (json_array_size(projection->containers) == 0 ||
                       json_contains(projection->containers, json_text_at(container, "name")));
    pass->bound += wanted;
    if (!wanted)
        put_entry(container, "volumeMounts", pass->volume, NULL);
    else if (mount(pass, container, error) < 0)
        return -1;
    settle_root(pass, container, wanted);
    return settle_env(pass, container, wanted ? projection->env : NULL, error);
}

static void settle_volume(const Pass *pass)
{
    json_t *pod = json_at(pass->template, "spec");
    const char *secret = json_text_at(entry_in(pod, "volumes", pass->volume), "secret.secretName");

    /* One that is there keeps the defaults that the server gave it. */
    if (!pass->projection)
        put_entry(pod, "volumes", pass->volume, NULL);
    else if (!streq(secret, pass->projection->secret))
        put_entry(pod, "volumes", pass->volume,
                  json_pack("{ss s{ss}}", "name", pass->volume, "secret", "secretName",
                            pass->projection->secret));
}

static int settle(json_t *workload, const char *binding, const Projection *projection, Error *error)
{
    static const char *const lists[] = {"spec.initContainers", "spec.containers"};
    AUTO(char) *volume = format(VOLUME_PREFIX "%.10s", digest_of(DIGEST_SHA256, binding).hex);
    AUTO(char) *serial_annotation = projection_serial_annotation(binding);
    AUTO(char) *env_annotation = format("%s-env", serial_annotation);
    AUTO(Buf) env = buf_make(BUF_UNLIMITED), roots = buf_make(BUF_UNLIMITED);
    Pass pass = {projection, json_at(workload, "spec.template"), volume, env_annotation, &env,
                 &roots};
    for (size_t i = 0; i < COUNT(lists); i++)
        JSON_EACH(container, json_at(pass.template, lists[i]))
            if (settle_container(&pass, container, error) < 0)
                return -1;
    if (projection && pass.bound == 0)
        return fail(error, ERROR_INVALID, "it has none of spec.workload.containers");

    settle_volume(&pass);
    put_metadata(pass.template, "annotations", serial_annotation,
                 projection ? projection->serial : "");
    put_metadata(pass.template, "annotations", env_annotation, buf_text(&env));
    put_metadata(pass.template, "annotations", ROOT_ANNOTATION, buf_text(&roots));
    put_metadata(workload, "labels", BOUND_LABEL,
                 has_a_binding(json_at(pass.template, "spec.volumes")) ? "true" : "");
    return 0;
}

int projection_apply(json_t *workload, const Projection *projection, Error *error)
{
    return settle(workload, projection->binding, projection, error);
}

void projection_remove(json_t *workload, const char *binding)
{
    Error never;
    (void)settle(workload, binding, NULL, &never);
}

bool workload_has_rolled(const json_t *workload)
{
    const json_t *status = json_at(workload, "status");
    if (json_int_at(status, "observedGeneration") < json_int_at(workload, "metadata.generation"))
        return false;

    if (streq(json_text_at(workload, "kind"), "DaemonSet")) {
        int64_t nodes = json_int_at(status, "desiredNumberScheduled");
        return json_int_at(status, "updatedNumberScheduled") == nodes &&
               json_int_at(status, "numberAvailable") == nodes;
    }
    int64_t replicas = json_int_at(workload, "spec.replicas");
    return json_int_at(status, "replicas") == replicas &&
           json_int_at(status, "terminatingReplicas") == 0 &&
           json_int_at(status, "updatedReplicas") == replicas &&
           json_int_at(status, "availableReplicas") == replicas;
}
