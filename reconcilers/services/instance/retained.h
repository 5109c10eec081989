/* Parameters that are taken out of the spec of a broker's instance.
 *
 * A broker keeps whatever an update does not mention. So such a parameter is set to its default. If
 * it has none that can be sent, the resolved spec lists it in `retained`, and the instance is not
 * ready until the parameter is given again or the broker's value is accepted. */
#pragma once

#include "reconcilers/services/record.h"

/* For a new resolved spec, whose `parameters` are so far only the given ones. */
void retained_reset_or_list(const json_t *plan, const Record *record, json_t *resolved);

/* Whether a ready instance may have an applied spec whose list retained_review has yet to work out.
 * This asks only the caches. */
bool retained_may_be_unlisted(const Reconcile *r);
/* Works that out, and empties the list on request. Errors go to r->error. */
MUST_CHECK int retained_review(Reconcile *r, Record *record);

bool retained_any(const Record *record);
/* Names them, and the ways out. */
Outcome retained_stall(Reconcile *r, const Record *record);
