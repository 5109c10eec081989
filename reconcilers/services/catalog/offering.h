/* How instances and bindings find their offering and plan, and what the administrator adds. */
#pragma once

#include "controller/runtime/reconcile.h"
#include "reconcilers/services/catalog/plan.h"

extern const Index BY_CATALOG_NAME; /* of offerings */
extern const Index BY_OFFERING;     /* of instances, by status.offering.name */

typedef struct {
    json_t *offering;
    const json_t *plan; /* of `offering` */
    json_t *source;     /* its ServiceBundle or ServiceBroker; NULL if that is gone */
} Choice;

void choice_done(Choice *choice);
DEFINE_AUTO_VALUE(Choice, choice_done)

/* Both of the next two wake r when the answer changes, and put errors in r->error. */

/* What the spec of r, an instance, asks for. It keeps to the offering that its status has pinned.
 * A provisioned instance may always keep its plan, even a removed one. Any other plan must be on
 * offer, be one that the current plan can change to, and be open to the target namespace.
 *
 * ERROR_NOT_FOUND means wait, and ERROR_INVALID stall. ERROR_DENIED says that the plan is not open
 * to the namespace, whose labels are not watched: stall, and ask again later. */
MUST_CHECK int offering_choose(Reconcile *r, Choice *choice);

/* What an instance's status has pinned, for its bindings and its deprovision. */
MUST_CHECK int offering_pinned(Reconcile *r, const json_t *instance_status, Choice *choice);

/* The parameters that the administrator has fixed, read live, as a new object. Lay them over the
 * tenant's last of all, and mask them. A bundle's are the same for every action. */
MUST_CHECK int choice_fixed_parameters(Reconcile *r, const Choice *choice, PlanSchema which,
                                       json_t **ret);

/* The .dockerconfigjson that a ServiceBundle's spec refers to, or NULL if it names none. */
MUST_CHECK int bundle_pull_secret(Kube *kube, const json_t *bundle_spec, char **ret, Error *error);
