/* Instances and bindings as a tenant orders and follows them, with the caller's own rights. */
#pragma once

#include "watch/kube/client.h"

/* Adds a Secret's key to spec.parametersFrom. */
void orders_add_source(json_t *object, const char *secret, const char *key);

/* Creates an instance or a binding, unless the operator would refuse it. The secret ones among its
 * spec.parameters move to a Secret that it owns. */
MUST_CHECK int orders_submit(Kube *kube, const json_t *offering, const json_t *plan,
                             const Resource *resource, json_t *object, json_t **ret, Error *error);

/* Gives a new array. */
MUST_CHECK int orders_bindings_of(Kube *kube, const char *namespace, const char *instance,
                                  json_t **ret, Error *error);

/* Whether its operation has failed, and goes on only to remove what a broker may have left. */
bool orders_is_cleaning_up(const json_t *object);
/* Fails if a binding would wait for this instance until someone intervenes. */
MUST_CHECK int orders_check_can_bind(const json_t *instance, Error *error);
/* Fails if its operation has failed, even while the operator is still cleaning up; or if it is a
 * binding whose instance cannot be bound. */
MUST_CHECK int orders_check_failure(Kube *kube, const json_t *object, Error *error);
