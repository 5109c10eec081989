/* ServiceInstance: decides which action is due, and leaves carrying it out to run.c. */

#include "base/text.h"
#include "controller/finalizer.h"
#include "reconcilers/services/catalog/offering.h"
#include "reconcilers/services/extra_vars.h"
#include "reconcilers/services/parameters.h"
#include "reconcilers/services/run.h"
#include "reconcilers/services/services.h"

/* Users' Secrets are not watched, so one that stands in the way is read again this often. */
#define SECRET_RECHECK (1 * MINUTES)

#define TO_ABANDON "set spec.deletionPolicy to Orphan to abandon the instance"

/* What the spec asks for, resolved and checked. */
typedef struct {
    Choice choice;
    Parameters parameters;
    const char *problem; /* the reason, if that failed */
} Order;

static void order_done(Order *order)
{
    choice_done(&order->choice);
    parameters_done(&order->parameters);
}
DEFINE_AUTO_VALUE(Order, order_done)

static int take_order(Reconcile *r, Order *order)
{
    order->problem = "NamespaceNotAllowed";
    if (streq(r->namespace, manager_namespace(r->manager)) || starts_with(r->namespace, "kube-"))
        return fail(&r->error, ERROR_INVALID, "bundles never run against namespace %s",
                    r->namespace);

    order->problem = "OfferingUnavailable";
    if (offering_choose(r, &order->choice) < 0)
        return -1;

    order->problem = "InvalidParameters";
    if (parameters_gather(r->kube, r->namespace, r->spec, &order->parameters, &r->error) < 0)
        return -1;
    return parameters_conform(&order->parameters, json_at(order->choice.plan, "schemas.create"),
                              json_bool_at(order->choice.bundle, "spec.allowTemplates"), &r->error);
}

static Outcome refuse_order(Reconcile *r, const Order *order)
{
    if (!order->choice.plan && r->error.code == ERROR_NOT_FOUND)
        return outcome_waiting(r, order->problem, "%s", r->error.message);

    Outcome outcome = outcome_from_error(r, order->problem);
    return json_at(r->spec, "parametersFrom") ? outcome_after(outcome, SECRET_RECHECK) : outcome;
}

/* The instance's terms, in the shape that both record and status have them. */
static void pin(json_t *into, const Choice *choice)
{
    json_put_text(into, "offering.name", name_of(choice->offering));
    json_put_text(into, "offering.id", json_text_at(choice->offering, "spec.id"));
    json_put_text(into, "plan.name", json_text_at(choice->plan, "name"));
    json_put_text(into, "plan.id", json_text_at(choice->plan, "id"));
}

static bool is_action(const Reconcile *r, const char *action)
{
    return streq(operation_in(r->status.draft).type, action);
}

/* A deprovision runs with what the provision ran with. */
static int prepare(Reconcile *r, Record *record)
{
    if (!is_action(r, "provision"))
        return record->secret ? 0 : fail(&r->error, ERROR_INVALID, "the record is gone");

    AUTO(Order) order = {0};
    if (take_order(r, &order) < 0)
        return -1;

    json_t *instance =
        json_pack("{ss sO}", "namespace", r->namespace, "parameters", order.parameters.values);
    json_t *bundle = json_deep_copy(json_at(order.choice.bundle, "spec"));
    pin(instance, &order.choice);
    pin(r->status.draft, &order.choice);
    json_put(bundle, "definition", NULL);
    json_put_text(bundle, "name", name_of(order.choice.bundle));

    json_put(record->data, "instance", instance);
    json_put(record->data, "bundle", bundle);
    json_put(record->data, "secrets", json_incref(order.parameters.secrets));
    json_put(record->data, "request", json_deep_copy(json_at(r->spec, "parameters")));
    return 0;
}

static json_t *variables(Reconcile *r, const Record *record)
{
    return extra_vars_for(operation_in(r->status.draft).type, finalizer_id(r),
                          json_at(record->data, "instance"));
}

static void succeeded(Reconcile *r, Record *record, json_t *credentials)
{
    bool exists = is_action(r, "provision");
    json_put(record->data, "provisioned", json_boolean(exists));
    json_put(record->data, "ran", json_boolean(exists));
    if (credentials)
        json_put(record->data, "instance.credentials", json_incref(credentials));
}

static Outcome advance(Reconcile *r)
{
    Outcome outcome = run_advance(r, &(RunHooks){prepare, variables, succeeded});
    Operation operation = operation_in(r->status.draft);
    if (operation.running)
        return outcome;

    if (operation.state == OPERATION_SUCCEEDED)
        json_put(r->status.draft, "provisioned", json_boolean(is_action(r, "provision")));

    /* If more was asked for meanwhile, this result must not pass for the answer to that. */
    bool more_is_due = is_deleting(r->object) ||
                       operation.generation != json_int_at(r->object, "metadata.generation");
    if (!more_is_due)
        return outcome;
    return outcome_after(outcome_waiting(r, operation.reason, "%s", operation.description), 0);
}

static Outcome start(Reconcile *r, const char *action)
{
    Usec lingers = run_lingers(r);
    if (lingers > 0)
        return outcome_after(outcome_waiting(r, "Stopping", "waiting for the last pod to stop"),
                             lingers);

    run_begin(r, action);
    if (reconcile_save(r) < 0)
        return outcome_retry(r, "CannotStart");
    return advance(r);
}

/* A failed action runs again only for a new generation, or on request. */
static bool stays_failed(const Reconcile *r, const char *action)
{
    Operation last = operation_in(r->status.draft);
    return streq(last.type, action) && last.state != OPERATION_SUCCEEDED &&
           last.generation == json_int_at(r->object, "metadata.generation") &&
           !status_has_request(&r->status);
}

/* A resource with a record and no status has come back from a backup. Nothing is run again. */
static Outcome restore(Reconcile *r, const Record *record)
{
    const json_t *data = record->data;
    bool provisioned = json_bool_at(data, "provisioned");
    if (!is_deleting(r->object) && finalizer_claim(r) < 0)
        return outcome_retry(r, "CannotClaim");

    json_put(r->status.draft, "offering", json_deep_copy(json_at(data, "instance.offering")));
    json_put(r->status.draft, "plan", json_deep_copy(json_at(data, "instance.plan")));
    json_put(r->status.draft, "provisioned", json_boolean(provisioned));

    operation_begin(&r->status, "provision", "found the record of an earlier provision");
    if (provisioned)
        operation_finish(&r->status, OPERATION_SUCCEEDED, "Restored", "restored from its record");
    else if (json_at(data, "operation.reason"))
        operation_finish(&r->status, OPERATION_FAILED, "Restored",
                         json_text_at(data, "operation.description"));
    else
        operation_finish(&r->status, OPERATION_UNKNOWN, "Restored",
                         "restored in mid-provision, and how that ended is not known; "
                         "annotate with " RECONCILE_AT_ANNOTATION " to provision again");
    return outcome_of_operation(r);
}

static Outcome check_unchanged(Reconcile *r, const Record *record)
{
    const json_t *asked = json_at(r->spec, "parameters"), *had = json_at(record->data, "request");
    const char *plan = json_text_at(r->status.draft, "plan.name");
    bool same = (json_object_size(asked) + json_object_size(had) == 0 || json_equal(asked, had)) &&
                streq(text_or(json_text_at(r->spec, "plan"), plan), plan);
    if (record->secret && !same)
        return outcome_stalled(r, "CannotUpdate",
                               "the plan and parameters of a provisioned instance cannot be "
                               "changed; put them back, or create another instance");
    return outcome_of_operation(r);
}

static Outcome provision(Reconcile *r)
{
    bool provisioned = json_bool_at(r->status.draft, "provisioned");
    if (*operation_in(r->status.draft).id && finalizer_claim(r) < 0)
        return outcome_retry(r, "CannotClaim");
    if (stays_failed(r, "provision") ||
        (provisioned && is_ready(r->object) && !status_has_request(&r->status)))
        return outcome_of_operation(r);

    AUTO(Record) record = {0};
    if (record_load(r, &record) < 0)
        return outcome_from_error(r, "RecordUnusable");
    if (record.secret && !*operation_in(r->status.draft).id)
        return restore(r, &record);
    if (provisioned)
        return check_unchanged(r, &record);
    if (json_bool_at(r->spec, "suspend"))
        return outcome_waiting(r, "Suspended", "spec.suspend holds the provision back");

    AUTO(Order) order = {0};
    if (take_order(r, &order) < 0)
        return refuse_order(r, &order);
    if (finalizer_claim(r) < 0)
        return outcome_retry(r, "CannotClaim");
    pin(r->status.draft, &order.choice);
    return start(r, "provision");
}

static bool is_abandoned(const Reconcile *r)
{
    return is_deleting(r->object) && streq(json_text_at(r->spec, "deletionPolicy"), "Orphan");
}

static Outcome deprovision(Reconcile *r)
{
    if (!has_finalizer(r->object, FINALIZER))
        return outcome_unchanged();

    /* A record that is not this resource's, or cannot be read, is never deleted. */
    AUTO(Record) record = {0};
    if (record_load(r, &record) < 0) {
        bool never_began = !*operation_in(r->status.draft).id;
        if (r->error.code == ERROR_INVALID && (never_began || is_abandoned(r)))
            return finalizer_release(r);
        return outcome_from_error(r, "RecordUnusable");
    }

    bool result_is_unknown = record.secret && !json_at(record.data, "operation.reason");
    if (!is_abandoned(r)) {
        if (!record.secret && json_bool_at(r->status.draft, "provisioned"))
            return outcome_stalled(r, "RecordLost",
                                   "its record is gone; restore that, or " TO_ABANDON);
        if (stays_failed(r, "deprovision"))
            return outcome_stalled(r, operation_in(r->status.draft).reason,
                                   "%.800s; annotate with " RECONCILE_AT_ANNOTATION
                                   " to try again, or " TO_ABANDON,
                                   operation_in(r->status.draft).description);
        if (json_bool_at(record.data, "ran") || result_is_unknown)
            return start(r, "deprovision");
    }

    if (record_delete(r, &record) < 0)
        return outcome_retry(r, "CannotRecord");
    return finalizer_release(r);
}

Outcome instance_reconcile(Reconcile *r)
{
    /* Abandoning cuts a deprovision short, but lets a provision finish what it leaves behind. */
    if (operation_in(r->status.draft).running && !(is_abandoned(r) && is_action(r, "deprovision")))
        return advance(r);
    return is_deleting(r->object) ? deprovision(r) : provision(r);
}
