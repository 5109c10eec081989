#include "reconcilers/osm/family.h"

#include "base/text.h"
#include "controller/runtime/names.h"
#include "controller/runtime/secret.h"
#include "reconcilers/osm/helm/values.h"

#define DEFAULT_INTERVAL (1 * MINUTES)
#define MARK_ANNOTATION "lastop.dev/osm-owner"

static char *package_id_in(Span object)
{
    AUTO(char) *namespace = scan_string(scan_path(object, "metadata.namespace"));
    AUTO(char) *kind = scan_string(scan_path(object, "spec.kind"));
    AUTO(char) *id = scan_string(scan_path(object, "spec.id"));
    return format("%s/%s/%s", namespace, kind, id);
}

static char *needed_connection_in(Span object)
{
    AUTO(char) *policy = scan_string(scan_path(object, "spec.deletionPolicy"));
    return streq(policy, "Delete") ? key_named_at(object, "spec.connectionRef.name") : xstrdup("");
}

const Index BY_PACKAGE_ID = {"package-id", package_id_in};
const Index BY_OSM_INSTANCE = {"osm-instance", .path = "status.instanceId"};
const Index BY_NS_NAME = {"ns-name", .path = "spec.nsName"};
static const Index BY_CONNECTION = {"connection", needed_connection_in};

const Use REPOSITORY_CONNECTION = {&OSM_REPOSITORY, &SECRET, &BY_CONNECTION};
const Use NETWORK_SERVICE_CONNECTION = {&OSM_NETWORK_SERVICE, &SECRET, &BY_CONNECTION};

const char *osm_manual_request(const json_t *object)
{
    const char *request = annotation_of(object, RECONCILE_AT_ANNOTATION);
    return starts_with(request, OSM_PUSH_REQUEST) ? "" : request;
}

int osm_connect(Reconcile *r, Nbi **ret)
{
    const char *name = json_text_at(r->spec, "connectionRef.name");
    AUTO(json_t) *data = NULL;
    AUTO(OsmConnection) connection = {0};
    if (secret_read(r->kube, r->namespace, name, &data, &r->error) < 0)
        return -1;
    if (osm_connection_from_secret(data, &connection, &r->error) < 0)
        return fail_within(&r->error, "Secret %s", name);

    AUTO(char) *secret = ref_key((Ref){&SECRET, r->namespace, name});
    bool asked = status_has_request(&r->status) && *osm_manual_request(r->object);
    *ret = sessions_get(&((OsmFamily *)r->data)->sessions, secret, r->http, &connection, asked);
    return 0;
}

int osm_annotate(Reconcile *r, const char *key, const char *value)
{
    AUTO(json_t) *patch =
        json_pack("{s{ss s{ss?}}}", "metadata", "resourceVersion",
                  json_text_at(r->object, "metadata.resourceVersion"), "annotations", key, value);
    KubeCall call = {"PATCH", ref_to(r->resource, r->object), .body = patch,
                     .content_type = MERGE_PATCH};
    AUTO(HttpReply) reply = {0};
    if (kube_call(r->kube, &call, &reply, &r->error) < 0)
        return fail_within(&r->error, "cannot write the annotation %s", key);
    status_absorb(&r->status, &reply);
    set_annotation(r->object, key, text_or(value, ""));
    return 0;
}

/* An annotation that was copied from a resource of another name does not count. */
static bool has_own_mark(const Reconcile *r)
{
    const char *mark = annotation_of(r->object, MARK_ANNOTATION);
    AUTO(char) *start = format("%s@", r->key);
    return starts_with(mark, start) && text_is_uuid(mark + strlen(start));
}

int osm_owner_claim(Reconcile *r)
{
    if (*json_text_at(r->spec, "owner") || has_own_mark(r))
        return 0;
    AUTO(json_t) *system = NULL;
    if (kube_get(r->kube, (Ref){&NAMESPACE, NULL, "kube-system"}, &system, &r->error) < 0)
        return fail_within(&r->error, "cannot read the namespace kube-system for the cluster's id");
    AUTO(char) *mark = format("%s@%s", r->key, uid_of(system));
    return osm_annotate(r, MARK_ANNOTATION, mark);
}

Owner osm_owner_of(const Reconcile *r)
{
    const char *mark = annotation_of(r->object, MARK_ANNOTATION);
    return (Owner){text_or(json_text_at(r->spec, "owner"), mark), json_at(r->spec, "takeOverFrom")};
}

Usec osm_interval_of(const Reconcile *r)
{
    Usec interval = DEFAULT_INTERVAL;
    (void)duration_parse(json_text_at(r->spec, "interval"), &interval);
    return MAX(interval, SECONDS);
}

bool osm_deletes(const json_t *object)
{
    return streq(json_text_at(object, "spec.deletionPolicy"), "Delete");
}

json_t *osm_child_cached(const Reconcile *r, Ref ref)
{
    AUTO(char) *key = ref_key(ref);
    return cache_get_json(manager_cache(r->manager, ref.resource), key);
}

int osm_child_write(const Reconcile *r, Ref ref, json_t *known, json_t *owned_spec, json_t **ret,
                    Error *error)
{
    AUTO(json_t) *spec = owned_spec;
    if (values_equal(json_at(known, "spec"), spec) && streq(owner_of(known), uid_of(r->object))) {
        *ret = json_incref(known);
        return 0;
    }

    AUTO(json_t) *child = known ? json_deep_copy(known) : object_make(ref);
    json_put(child, "spec", TAKE(spec));
    json_put(child, "metadata.ownerReferences", NULL);
    set_owner(child, &OSM_REPOSITORY, r->object);
    set_label(child, MANAGED_BY_LABEL, MANAGED_BY);
    if (known)
        return kube_update(r->kube, ref.resource, child, ret, error);
    if (kube_create(r->kube, ref.resource, child, ret, error) < 0)
        return -1;

    /* The next sync may have to prune it, however late the watch is. */
    AUTO(char) *text = json_print(*ret);
    cache_anticipate(manager_cache(r->manager, ref.resource), span_of(text));
    return 0;
}

bool osm_cache_was_behind(const Error *error)
{
    return error->code == ERROR_EXISTS || error->code == ERROR_CONFLICT ||
           error->code == ERROR_NOT_FOUND;
}
