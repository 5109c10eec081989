/* The pillar that a job is sent with. */
#pragma once

#include "controller/reconcile.h"

/* Salt's bus would mangle the events that echo a larger one. */
#define PILLAR_MAX (256 * KIB)

typedef struct {
    json_t *values;
    json_t *secrets; /* those that came from Secrets */
    char *versions;  /* of those Secrets; "" if there are none */
} Pillar;

void pillar_done(Pillar *pillar);
DEFINE_AUTO_VALUE(Pillar, pillar_done)

/* Merges spec.pillar, spec.pillarFrom and the step's own, each over the one before. Errors go to
 * r->error. */
MUST_CHECK int pillar_gather(Reconcile *r, const json_t *step, Pillar *pillar);
