#include "reconcilers/services/binding/users.h"

#include "base/http/url.h"
#include "base/text.h"
#include "base/yaml/yaml.h"
#include "reconcilers/services/binding/entries.h"
#include "reconcilers/services/binding/parent.h"
#include "reconcilers/services/binding/projection.h"
#include "reconcilers/services/binding/secret.h"
#include "reconcilers/services/platform.h"

#define PODS_PER_PAGE 200

static char *namespace_if_reads_secrets(Span object)
{
    Span metadata = scan_member(object, "metadata");
    bool reads = scan_path(object, "spec.parametersFrom").size > 0 ||
                 scan_path(object, "status.parameterSecrets").size > 0;
    bool of_platform = scan_member(scan_member(metadata, "labels"), ORIGIN_LABEL).size > 0;
    return reads && !of_platform ? scan_string(scan_member(metadata, "namespace")) : xstrdup("");
}

static const Index SECRET_READERS = {"secret-readers", namespace_if_reads_secrets};
static const Resource *const KINDS[] = {&SERVICE_INSTANCE, &SERVICE_BINDING};

void users_install(Manager *manager)
{
    for (size_t i = 0; i < COUNT(KINDS); i++)
        cache_add_index(manager_cache(manager, KINDS[i]), &SECRET_READERS);
}

static char *old_pod_in(Span pods, const char *annotation, const char *serial)
{
    for (Span pod; scan_next_item(&pods, &pod);) {
        AUTO(char) *theirs =
            scan_string(scan_member(scan_path(pod, "metadata.annotations"), annotation));
        AUTO(char) *name = scan_string(scan_path(pod, "metadata.name"));
        if (*theirs && !streq(theirs, serial))
            return format("pod %s", name);
    }
    return NULL;
}

/* All of the namespace, since the pod may be of a workload that the binding has left since. */
int users_find_pod(Reconcile *r, const char *serial, char **ret)
{
    AUTO(char) *annotation = projection_serial_annotation(r->name);
    AUTO(char) *selector = url_escape("status.phase!=Succeeded,status.phase!=Failed");
    AUTO(char) *next = xstrdup("");
    do {
        AUTO(char) *token = url_escape(next);
        AUTO(char) *query =
            format("?fieldSelector=%s&limit=%d&continue=%s", selector, PODS_PER_PAGE, token);
        KubeCall call = {
            .ref = {&POD, r->namespace}, .suffix = query, .accept = AS_METADATA "List"};
        AUTO(HttpReply) reply = {0};
        if (kube_call(r->kube, &call, &reply, &r->error) < 0)
            return fail_within(&r->error, "cannot list the pods");

        Span list = {reply.body.data, reply.body.size}, pods = scan_member(list, "items");
        if (pods.size == 0)
            return fail(&r->error, ERROR_FAILED, "cannot list the pods: the reply has no items");
        *ret = old_pod_in(pods, annotation, serial);
        replace_string(&next, scan_string(scan_path(list, "metadata.continue")));
    } while (!*ret && *next);
    return 0;
}

/* Every parameter that the Secret of this resolved spec can give, as a new array of mappings. */
static json_t *mappings_in(const Reconcile *r, const json_t *resolved)
{
    AUTO(json_t) *entries = binding_entries(r->spec, resolved);
    json_t *mappings = json_array(), *mapping;
    Error ignored;
    JSON_EACH_MEMBER(key, entry, entries)
        if (yaml_read_mapping(json_text(entry), json_string_length(entry), &mapping, &ignored) == 0)
            json_array_append_new(mappings, mapping);
    return mappings;
}

static bool any_has(const json_t *mappings, const char *name, const json_t *value)
{
    JSON_EACH(mapping, mappings)
        if (json_equal(json_object_get(mapping, name), value))
            return true;
    return false;
}

static bool holds_revoked(const Record *record, const json_t *revoked, const json_t *kept)
{
    static const char *const members[] = {"applied.parameters", "pending.parameters",
                                          "retired.parameters"};
    for (size_t i = 0; i < COUNT(members); i++)
        JSON_EACH_MEMBER(name, value, json_at(record->data, members[i]))
            if (any_has(revoked, name, value) && !any_has(kept, name, value))
                return true;
    return false;
}

static bool may_be_user(const Reconcile *r, const Resource *kind, const json_t *object)
{
    /* Its own instance is deprovisioned only after it has gone. */
    bool waits_for_r =
        kind == &SERVICE_INSTANCE && streq(name_of(object), parent_name(r)) && is_deleting(object);
    const char *secret = binding_secret_name(r);
    return !waits_for_r && !streq(uid_of(object), uid_of(r->object)) &&
           (json_find(json_at(object, "spec.parametersFrom"), "secretKeyRef.name", secret) ||
            json_contains(json_at(object, "status.parameterSecrets"), secret));
}

int users_find_resource(Reconcile *r, const json_t *revoked, const json_t *kept, char **ret)
{
    AUTO(json_t) *old_values = mappings_in(r, revoked);
    AUTO(json_t) *new_values = mappings_in(r, kept);
    for (size_t i = 0; i < COUNT(KINDS) && json_array_size(old_values) > 0; i++) {
        AUTO(json_t) *readers = reconcile_select(r, KINDS[i], &SECRET_READERS, r->namespace);
        JSON_EACH(reader, readers) {
            AUTO(Record) record = {0};
            if (!may_be_user(r, KINDS[i], reader))
                continue;
            if (record_read(r->manager, KINDS[i], reader, &record, &r->error) < 0)
                return fail_within(&r->error, "%s %s", KINDS[i]->kind, name_of(reader));
            if (holds_revoked(&record, old_values, new_values)) {
                *ret = format("%s %s", KINDS[i]->kind, name_of(reader));
                return 0;
            }
        }
    }
    return 0;
}
