/* A source of offerings is a ServiceBundle or a ServiceBroker. This is what the two share. */
#pragma once

#include "base/thread.h"
#include "controller/runtime/in_use.h"
#include "reconcilers/services/catalog/faults.h"
#include "reconcilers/services/family.h"

/* On an offering: "<uid>/<generation>" of the source as it was when that was last published. */
#define SOURCE_VERSION_ANNOTATION "lastop.dev/source-version"

/* The administrator's Secrets are not watched, so they are read again this often. */
#define SOURCE_SECRET_RECHECK (1 * MINUTES)

/* A source's reconciler has one as `data`. It keeps what was last fetched for each source, so that
 * only the interval, a new spec or a request calls the peer again. */
typedef struct {
    const Services *services;
    Mutex mutex;
    json_t *fetched; /* by key: {version, due, text}; `due` is 0 once it has passed */
} Sources;

/* manager_control, with new Sources. */
void source_control(const Services *services, ControllerSpec spec);
void sources_forget(void *sources, const char *key);

/* What was remembered for r, as a new tree, or NULL if it is time to fetch. */
json_t *source_recall(Reconcile *r);
/* The same even if it is out of date, for a fetch to build on. */
json_t *source_recall_stale(Reconcile *r);
/* What a failed fetch has got so far is out of date at once. */
void source_remember(Reconcile *r, const json_t *fetched, bool succeeded);
/* The same outcome, but running again when a fetch or a look at the Secrets is due. */
Outcome source_schedule(Reconcile *r, Outcome outcome);

/* Applies r's rules to `offerings`, stores them, and marks its other ones as removed. */
Outcome source_publish(Reconcile *r, json_t *offerings, const Faults *faults, const char *summary);

/* Offerings, by "<kind>/<name>" of their source. */
extern const Index BY_SOURCE;
/* The stored ones of r, as a new array. */
json_t *source_offerings(Reconcile *r);
Ref source_of(const json_t *offering);
/* Whether an offering was published from the source as it is now. */
bool source_is_reflected(const json_t *source, const json_t *offering);

/* Reads the Secret that a {namespace, name} refers to. */
MUST_CHECK int source_secret(Kube *kube, const json_t *reference, json_t **ret, Error *error);
/* The `secrets` of rules.h. */
MUST_CHECK int source_fixed_secrets(Kube *kube, const json_t *spec, json_t **ret, Error *error);

extern const Use BROKER_USES_SECRET;
