#include "watch/kube/resource.h"

#include "base/buf.h"
#include "base/http/url.h"
#include "base/text.h"

const Resource CONFIG_MAP = {"v1", "ConfigMap", "configmaps"};
const Resource EVENT = {"v1", "Event", "events"};
const Resource LEASE = {"coordination.k8s.io/v1", "Lease", "leases"};
const Resource NAMESPACE = {"v1", "Namespace", "namespaces", .cluster_scoped = true};
const Resource NETWORK_POLICY = {"networking.k8s.io/v1", "NetworkPolicy", "networkpolicies"};
const Resource POD = {"v1", "Pod", "pods"};
const Resource ROLE_BINDING = {"rbac.authorization.k8s.io/v1", "RoleBinding", "rolebindings"};
const Resource SECRET = {"v1", "Secret", "secrets"};
const Resource SERVICE_ACCOUNT = {"v1", "ServiceAccount", "serviceaccounts"};

static bool has_namespace(Ref ref)
{
    return !ref.resource->cluster_scoped && !is_empty(ref.namespace);
}

Ref ref_to(const Resource *resource, const json_t *object)
{
    return (Ref){resource, namespace_of(object), name_of(object)};
}

char *ref_key(Ref ref)
{
    return has_namespace(ref) ? format("%s/%s", ref.namespace, ref.name) : xstrdup(ref.name);
}

static void add_segment(Buf *path, const char *text)
{
    AUTO(char) *escaped = url_escape(text);
    buf_printf(path, "/%s", escaped);
}

char *key_named_at(Span object, const char *path)
{
    AUTO(char) *namespace = scan_string(scan_path(object, "metadata.namespace"));
    AUTO(char) *name = scan_string(scan_path(object, path));
    return *name ? format("%s/%s", namespace, name) : xstrdup("");
}

char *ref_path(Ref ref)
{
    const char *version = ref.resource->api_version;
    AUTO(Buf) path = buf_make(BUF_UNLIMITED);

    buf_printf(&path, "/%s/%s", strchr(version, '/') ? "apis" : "api", version);
    if (has_namespace(ref)) {
        add_segment(&path, "namespaces");
        add_segment(&path, ref.namespace);
    }
    add_segment(&path, ref.resource->plural);
    if (!is_empty(ref.name))
        add_segment(&path, ref.name);
    return buf_steal(&path);
}

json_t *object_make(Ref ref)
{
    json_t *object =
        json_pack("{ss ss}", "apiVersion", ref.resource->api_version, "kind", ref.resource->kind);
    json_put_text(object, "metadata.name", ref.name);
    if (has_namespace(ref))
        json_put_text(object, "metadata.namespace", ref.namespace);
    return object;
}

const char *name_of(const json_t *object)
{
    return json_text_at(object, "metadata.name");
}

const char *namespace_of(const json_t *object)
{
    return json_text_at(object, "metadata.namespace");
}

const char *uid_of(const json_t *object)
{
    return json_text_at(object, "metadata.uid");
}

const char *label_of(const json_t *object, const char *key)
{
    return json_text(json_object_get(json_at(object, "metadata.labels"), key));
}

const char *annotation_of(const json_t *object, const char *key)
{
    return json_text(json_object_get(json_at(object, "metadata.annotations"), key));
}

bool is_deleting(const json_t *object)
{
    return *json_text_at(object, "metadata.deletionTimestamp");
}

static void set_in_map(json_t *object, const char *path, const char *key, const char *value)
{
    json_object_set_new(json_ensure_object(object, path), key, json_string(value));
}

void set_label(json_t *object, const char *key, const char *value)
{
    set_in_map(object, "metadata.labels", key, value);
}

void set_annotation(json_t *object, const char *key, const char *value)
{
    set_in_map(object, "metadata.annotations", key, value);
}

void set_owner(json_t *object, const Resource *owner_resource, const json_t *owner)
{
    json_put(object, "metadata.ownerReferences",
             json_pack("[{ss ss ss ss sb}]", "apiVersion", owner_resource->api_version, "kind",
                       owner_resource->kind, "name", name_of(owner), "uid", uid_of(owner),
                       "controller", true));
}

const char *owner_of(const json_t *object)
{
    JSON_EACH(reference, json_at(object, "metadata.ownerReferences"))
        if (json_bool_at(reference, "controller"))
            return json_text_at(reference, "uid");
    return "";
}
