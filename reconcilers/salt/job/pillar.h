/* The pillar that a job is sent with. */
#pragma once

#include "controller/runtime/reconcile.h"
#include "reconcilers/salt/client/api.h"

/* Salt's bus would mangle the events that echo a larger one. */
#define PILLAR_MAX (256 * KIB)

typedef struct {
    json_t *values;
    json_t *secrets;  /* those that came from Secrets */
    char *versions;   /* of those Secrets; "" if there are none */
    char *public_key; /* the runner's, once it has been asked for */
} Pillar;

void pillar_done(Pillar *pillar);

/* Merges spec.pillar, spec.pillarFrom and the step's own, each over the one before. Errors go to
 * r->error. */
MUST_CHECK int pillar_gather(Reconcile *r, const json_t *step, Pillar *pillar);

/* Asks the runner for its key, if any of the pillar came from a Secret. It is asked for each job,
 * since a master that has lost its directory has a new one. */
MUST_CHECK int pillar_fetch_key(Reconcile *r, SaltApi *api, Pillar *pillar);

/* The runner's `pillar` argument: the values, or after pillar_fetch_key an envelope with them. */
MUST_CHECK int pillar_argument(const Pillar *pillar, const json_t *step, const char *job_key,
                               json_t **ret, Error *error);
