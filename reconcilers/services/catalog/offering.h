/* ServiceOffering, and how an instance finds its own. */
#pragma once

#include "controller/reconcile.h"

extern const Index BY_CATALOG_NAME; /* of offerings */
extern const Index BY_OFFERING;     /* of instances, by the offering that they have pinned */

/* What an instance's spec resolves to. */
typedef struct {
    json_t *offering, *bundle;
    const json_t *plan; /* of `offering` */
} Choice;

void choice_done(Choice *choice);
DEFINE_AUTO_VALUE(Choice, choice_done)

/* Resolves r's offering and plan, and wakes it when the answer changes. The error is
 * ERROR_NOT_FOUND where waiting may help, and ERROR_INVALID otherwise. */
MUST_CHECK int offering_choose(Reconcile *r, Choice *choice);
