/* ServiceBundle: keeps a ServiceOffering in line with the bundle's definition. */

#include "reconcilers/services/catalog/catalog.h"
#include "reconcilers/services/catalog/definition.h"

static int publish(Reconcile *r, const json_t *wanted)
{
    AUTO(json_t) *offering = reconcile_get(r, ref_to(&SERVICE_OFFERING, wanted));
    if (!offering)
        return kube_ensure(r->kube, &SERVICE_OFFERING, wanted, &r->error);
    if (json_equal(json_at(offering, "spec"), json_at(wanted, "spec")))
        return 0;

    json_put(offering, "spec", json_deep_copy(json_at(wanted, "spec")));
    return kube_update(r->kube, &SERVICE_OFFERING, offering, NULL, &r->error);
}

Outcome bundle_reconcile(Reconcile *r)
{
    if (is_deleting(r->object))
        return outcome_unchanged();
    if (services_check_role(r->data, json_text_at(r->spec, "clusterRole"), &r->error) < 0)
        return outcome_from_error(r, "RoleNotAllowed");

    AUTO(json_t) *offering = NULL;
    const char *definition = json_text_at(r->spec, "definition");
    if (definition_to_offering(definition, r->name, &offering, &r->error) < 0)
        return outcome_from_error(r, "InvalidDefinition");
    if (publish(r, offering) < 0)
        return outcome_from_error(r, "CannotPublish");

    json_put_text(r->status.draft, "offering", name_of(offering));
    return outcome_ready(r, "Published", "offers %s", json_text_at(offering, "spec.name"));
}
