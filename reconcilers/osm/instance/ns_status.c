#include "reconcilers/osm/instance/ns_status.h"

#include "base/redact.h"
#include "base/text.h"
#include "reconcilers/osm/instance/history.h"
#include "reconcilers/osm/instance/ns_pending.h"

#define TYPE_MAX 32
#define CHANGES_MAX 1000

/* An operation whose request never arrived lives on for the next attempt. */
static void begin(Reconcile *r, const char *type, const char *description)
{
    Operation last = operation_in(r->status.draft);
    if (last.running && streq(last.type, type) && !*ns_status_followed(r))
        return;
    if (last.running)
        operation_finish(&r->status, OPERATION_CANCELLED, "Superseded", "no longer needed");
    operation_begin(&r->status, type, description);
}

void ns_status_request(Reconcile *r, const NsStep *step, const NsFacts *facts, const char *inputs)
{
    json_t *draft = r->status.draft;
    begin(r, ns_step_type(step), step->message);
    /* A refusal stays in view while it is tried again. */
    if (!streq(operation_in(draft).reason, "Refused"))
        operation_describe(&r->status, step->reason, NO_PROGRESS, step->message);
    json_put(draft, "osmOperationId", NULL);
    json_put(draft, "refusal", NULL);
    json_put(draft, "request", ns_pending_new(step, facts));
    json_put_text(draft, "request.inputs", inputs);
}

json_t *ns_status_pending(const Reconcile *r)
{
    return json_at(r->status.draft, "request");
}

void ns_status_resolve(Reconcile *r)
{
    json_put(r->status.draft, "request", NULL);
}

const char *ns_status_followed(const Reconcile *r)
{
    bool running = operation_in(r->status.draft).running;
    return running ? json_text_at(r->status.draft, "osmOperationId") : "";
}

void ns_status_follow(Reconcile *r, const json_t *operation)
{
    /* It becomes part of an Event's reason, and a primitive's name is anyone's choice. */
    const char *type = history_type(operation);
    bool is_word = !type[strspn(type, "abcdefghijklmnopqrstuvwxyz")] && strlen(type) <= TYPE_MAX;
    AUTO(char) *text = format("%.*s, started in OSM", TYPE_MAX, type);
    begin(r, is_word ? type : "action", text);
    json_put_text(r->status.draft, "osmOperationId", ns_id(operation));
}

bool ns_status_show(Reconcile *r, const json_t *operation, const json_t *instance,
                    const json_t *secrets)
{
    if (!operation) {
        bool meant = !instance && streq(operation_in(r->status.draft).type, "terminate");
        operation_finish(&r->status, meant ? OPERATION_SUCCEEDED : OPERATION_UNKNOWN,
                         meant ? "Completed" : "Vanished",
                         meant ? "terminate completed" : "OSM no longer has the operation");
        return false;
    }

    AUTO(char) *words = history_describe(operation, instance);
    AUTO(char) *text = redact(words, secrets);
    bool running = history_is_running(operation, clock_wall());
    bool succeeded = history_succeeded(operation);
    if (instance)
        json_put_text(r->status.draft, "nsState", json_text_at(instance, "nsState"));
    if (!running)
        operation_finish(&r->status, succeeded ? OPERATION_SUCCEEDED : OPERATION_FAILED,
                         succeeded ? "Completed" : "Failed", text);
    else if (json_int_at(operation, "queuePosition") > 0)
        operation_queue(&r->status, "Queued", text);
    else
        operation_describe(&r->status, "Running", history_progress(operation), text);
    return running;
}

void ns_status_hold(Reconcile *r, const char *instance_id)
{
    static const char *const about_it[] = {"keptValues", "nsState", "addresses", "outdatedPackages",
                                           "changingValues"};
    if (streq(json_text_at(r->status.draft, "instanceId"), instance_id))
        return;
    for (size_t i = 0; i < COUNT(about_it); i++)
        json_put(r->status.draft, about_it[i], NULL);
    json_put_text(r->status.draft, "instanceId", instance_id);
}

static void put_list(json_t *draft, const char *key, json_t *owned)
{
    AUTO(json_t) *list = owned;
    json_put(draft, key, json_array_size(list) ? TAKE(list) : NULL);
}

void ns_status_observe(Reconcile *r, const NsStep *step, const NsFacts *facts)
{
    json_t *draft = r->status.draft;
    put_list(draft, "warnings", json_incref(step->warnings));
    ns_status_hold(r, step->owns ? ns_id(facts->instance) : "");
    if (!step->owns)
        return;

    json_put_text(draft, "nsState", json_text_at(facts->instance, "nsState"));
    put_list(draft, "addresses", ns_addresses(facts));
    put_list(draft, "outdatedPackages", ns_outdated_packages(facts));
    if (!step->kept)
        return;
    json_t *changes = json_copy(step->changes);
    while (json_array_size(changes) > CHANGES_MAX)
        json_array_remove(changes, json_array_size(changes) - 1);
    put_list(draft, "changingValues", changes);
    json_put(draft, "keptValues", json_incref(step->kept));
}
