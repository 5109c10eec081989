/* Turns what a spec asks for into a resolved spec (see drivers/job.h), and checks it. */
#pragma once

#include "reconcilers/services/drivers/job.h"
#include "reconcilers/services/record.h"

typedef struct {
    json_t *resolved;    /* the caller releases it */
    const char *problem; /* after a failure, its reason; r->error has the rest */
} Order;

/* The first step: it gets only what the user gives. */
MUST_CHECK int order_gather(Reconcile *r, Order *order);
/* Whether that is what an instance's resolved spec was made from. */
bool order_matches(const Reconcile *r, const Order *order, const json_t *resolved);

/* The second step. A binding's needs its instance, and that one's resolved spec in the record. */
MUST_CHECK int order_instance(Reconcile *r, const Record *record, Order *order);
MUST_CHECK int order_binding(Reconcile *r, const Record *record, const json_t *instance,
                             Order *order);

/* The last step, once r is claimed: the id, and who asks. */
void order_identify(const Reconcile *r, const Record *record, json_t *resolved);

/* Shows why a step failed. */
Outcome order_refuse(Reconcile *r, const Order *order);

/* Brings what the administrator sets in an instance's resolved spec up to date, as far as the
 * catalog still has it: keys rotate. After a failed deprovision, spec.upgradeRequest still counts.
 */
MUST_CHECK int order_refresh(Reconcile *r, json_t *resolved_instance);
