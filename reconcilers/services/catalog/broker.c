/* ServiceBroker: keeps ServiceOfferings in line with the broker's catalog. */

#include "controller/runtime/finalizer.h"
#include "reconcilers/services/catalog/offering.h"
#include "reconcilers/services/catalog/osb/client.h"
#include "reconcilers/services/catalog/osb/listing.h"
#include "reconcilers/services/catalog/source.h"

static char *needed_secret_in(Span broker)
{
    AUTO(char) *namespace = scan_string(scan_path(broker, "spec.secretRef.namespace"));
    AUTO(char) *name = scan_string(scan_path(broker, "spec.secretRef.name"));
    bool needed = *name && span_is(scan_path(broker, "status.inUse"), "true");
    return needed ? format("%s/%s", namespace, name) : xstrdup("");
}

static const Index BY_NEEDED_SECRET = {"needed-secret", needed_secret_in};
const Use BROKER_USES_SECRET = {&SERVICE_BROKER, &SECRET, &BY_NEEDED_SECRET};

/* Its instances cannot be deprovisioned without its Secret. */
static int hold_secret(Reconcile *r, const json_t *offerings)
{
    bool in_use = false;
    JSON_EACH(offering, offerings)
        in_use |= json_bool_at(offering, "status.inUse");
    json_put(r->status.draft, "inUse", in_use ? json_true() : NULL);
    return reconcile_save(r) < 0 ? -1 : in_use_hold(r, &BROKER_USES_SECRET);
}

/* Each offering goes by itself once its last instance has. */
static Outcome finalize(Reconcile *r, const json_t *offerings)
{
    if (json_array_size(offerings) == 0)
        return finalizer_release(r);

    JSON_EACH(offering, offerings) {
        AUTO(Objects) users = cache_select(manager_cache(r->manager, &SERVICE_INSTANCE),
                                           &BY_OFFERING, name_of(offering));
        if (users.count > 0 &&
            reconcile_count(r, &SERVICE_INSTANCE, &BY_OFFERING, name_of(offering)))
            return outcome_waiting(r, "InUse",
                                   "waiting for its instances to be deleted, such as %s",
                                   object_key(users.items[0]));
    }
    return outcome_waiting(r, "Removing", "removing its offerings");
}

static int fetch_catalog(Reconcile *r, json_t **ret)
{
    AUTO(OsbClient) client = {0};
    AUTO(OsbReply) reply = {0};
    if (osb_open(r, r->spec, &client) < 0 ||
        osb_request(&client, "GET", "catalog", NULL, &reply, &r->error) < 0)
        return -1;
    if (reply.status == 200 && json_is_array(json_at(reply.body, "services"))) {
        *ret = TAKE(reply.body);
        return 0;
    }

    AUTO(char) *text = osb_reply_text(&reply);
    return fail(&r->error, ERROR_FAILED, "%s%s", text,
                reply.status == 200   ? ", but not with a JSON object that lists services"
                : reply.status == 401 ? "; check spec.secretRef"
                : reply.status == 404 ? "; check spec.url, which leaves out /v2"
                : reply.status == 412 ? "; check spec.apiVersion"
                                      : "");
}

static Outcome publish(Reconcile *r)
{
    AUTO(json_t) *catalog = source_recall(r);
    if (!catalog) {
        if (!osb_claim(r, r->spec))
            return outcome_unchanged();
        if (fetch_catalog(r, &catalog) < 0) {
            error_prefix(&r->error, "cannot read the catalog");
            return outcome_from_error(r, "CatalogUnreadable");
        }
        source_remember(r, catalog, true);
    }

    AUTO(Faults) faults = {0};
    AUTO(json_t) *offerings = NULL;
    if (listing_to_offerings(catalog, r->name, &faults, &offerings, &r->error) < 0)
        return outcome_from_error(r, "InvalidCatalog");

    size_t count = json_array_size(offerings);
    AUTO(char) *summary = format("offers %zu service%s", count, count == 1 ? "" : "s");
    json_put(r->status.draft, "offerings", json_integer((json_int_t)count));
    return source_publish(r, offerings, &faults, summary);
}

Outcome service_broker_reconcile(Reconcile *r)
{
    AUTO(json_t) *offerings = source_offerings(r);
    if (hold_secret(r, offerings) < 0)
        return outcome_retry(r, "CannotClaim");
    if (is_deleting(r->object))
        return finalize(r, offerings);
    if (finalizer_set(r->kube, r->resource, r->object, FINALIZER, true, &r->error) < 0)
        return outcome_retry(r, "CannotClaim");
    return source_schedule(r, publish(r));
}
