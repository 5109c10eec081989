/* ServiceBundle: keeps a ServiceOffering in line with the bundle's definition. */

#include "base/base64.h"
#include "base/text.h"
#include "reconcilers/services/catalog/definition.h"
#include "reconcilers/services/catalog/offering.h"
#include "reconcilers/services/catalog/registry/registry.h"
#include "reconcilers/services/catalog/source.h"

#define SPEC_LABEL "com.redhat.apb.spec"
#define RUNTIME_LABEL "com.redhat.bundle.runtime"
#define OLD_RUNTIME_LABEL "com.redhat.apb.runtime"

/* `origin` says where the text is from. */
static Outcome publish(Reconcile *r, Span definition, const char *origin, const char *image)
{
    AUTO(Faults) faults = {0};
    json_t *offering = NULL;
    if (definition_to_offering(definition.data, definition.size, r->name, &faults, &offering,
                               &r->error) < 0) {
        error_prefix(&r->error, "%s", origin);
        json_put(r->status.draft, "problems", json_incref(faults.shown));
        return outcome_from_error(r, "InvalidDefinition");
    }
    json_put_text(offering, "spec.image", image);
    if (json_bool_at(r->spec, "allowTemplates"))
        json_put(offering, "spec.allowTemplates", json_true());
    json_put_text(r->status.draft, "image", image);
    json_put_text(r->status.draft, "offering", name_of(offering));

    AUTO(json_t) *offerings = json_pack("[o]", offering);
    AUTO(char) *summary = format("offers %s", json_text_at(offering, "spec.name"));
    return source_publish(r, offerings, &faults, summary);
}

static Outcome publish_labels(Reconcile *r, const json_t *labels, const char *image)
{
    const char *encoded = json_text(json_object_get(labels, SPEC_LABEL));
    const char *runtime =
        text_or(json_text(json_object_get(labels, RUNTIME_LABEL)),
                text_or(json_text(json_object_get(labels, OLD_RUNTIME_LABEL)), "1"));
    if (!*encoded)
        return outcome_stalled(r, "NotABundle",
                               "%s has no label " SPEC_LABEL "; add it, or set spec.definition",
                               image);
    if (streq(runtime, "1"))
        return outcome_stalled(r, "UnsupportedRuntime",
                               "%s is a runtime 1 bundle (its label " OLD_RUNTIME_LABEL
                               " is 1 or absent), which hands credentials over only through exec "
                               "into its pod; rebuild it on a runtime 2 base image",
                               image);
    if (!streq(runtime, "2"))
        return outcome_stalled(r, "UnsupportedRuntime",
                               "%s asks for runtime %.20s; only 2 is known", image, runtime);

    size_t size = 0;
    AUTO(char) *definition = base64_decode(encoded, &size);
    if (!definition)
        return outcome_stalled(r, "InvalidDefinition", "the label " SPEC_LABEL " is not base64");
    return publish(r, (Span){definition, size}, "the label " SPEC_LABEL, image);
}

static int inspect(Reconcile *r, const ImageName *name, json_t *image)
{
    AUTO(char) *docker_config = NULL;
    if (bundle_pull_secret(r->kube, r->spec, &docker_config, &r->error) < 0)
        return -1;

    RegistryAccess access = {
        .http = r->http,
        .docker_config = docker_config,
        .ca = json_text_at(r->spec, "registry.ca"),
        .insecure = json_bool_at(r->spec, "registry.insecureSkipTLSVerify"),
        .plain_http = json_bool_at(r->spec, "registry.plainHTTP"),
    };
    return registry_inspect(&access, name, image, &r->error);
}

/* Empty unless it is about the same spec.image, since another repository may lack the digest. */
static json_t *last_reading(Reconcile *r)
{
    AUTO(json_t) *last = source_recall_stale(r);
    if (json_equal(json_at(last, "name"), json_at(r->spec, "image")))
        return TAKE(last);
    return json_pack("{ss s{}}", "name", json_text_at(r->spec, "image"), "image");
}

static Outcome publish_from_registry(Reconcile *r)
{
    AUTO(ImageName) name = {0};
    if (image_name_parse(json_text_at(r->spec, "image"), &name, &r->error) < 0)
        return outcome_stalled(r, "InvalidImage", "spec.image: %s", r->error.message);

    AUTO(json_t) *reading = source_recall(r);
    if (!reading) {
        reading = last_reading(r);
        bool is_final = image_is_digest(name.reference) && json_at(reading, "image.labels");
        if (!is_final && !reconcile_claim_peer(r, name.registry))
            return outcome_unchanged();
        bool succeeded = is_final || inspect(r, &name, json_at(reading, "image")) == 0;
        source_remember(r, reading, succeeded);
        if (!succeeded)
            return outcome_from_error(r, "ImageUnreadable");
    }
    AUTO(char) *image = format("%s@%s", name.bare, json_text_at(reading, "image.digest"));
    return publish_labels(r, json_at(reading, "image.labels"), image);
}

Outcome bundle_reconcile(Reconcile *r)
{
    const Sources *sources = r->data;
    if (is_deleting(r->object))
        return outcome_unchanged();
    if (services_check_role(sources->services, json_text_at(r->spec, "clusterRole"), &r->error) < 0)
        return outcome_from_error(r, "RoleNotAllowed");

    const char *definition = json_text_at(r->spec, "definition");
    if (!*definition)
        return source_schedule(r, publish_from_registry(r));
    sources_forget(r->data, r->key);
    return source_schedule(
        r, publish(r, span_of(definition), "spec.definition", json_text_at(r->spec, "image")));
}
