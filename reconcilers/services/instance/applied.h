/* What holds for an instance or a binding, as opposed to what its spec asks for. These read its
 * record live, so any replica may call them, from any thread. A record is written before status
 * says that an operation has succeeded. ERROR_NOT_FOUND means that none has. */
#pragma once

#include "controller/runtime/manager.h"

/* On a resource in the broker's namespace: the user on whose behalf a platform asks. */
#define REQUESTER_ANNOTATION "lastop.dev/requested-by"

/* Gives {plan: {name, id}, parameters, upgradeRequest}. The parameters are the user's own, with
 * neither defaults nor fixed ones. */
MUST_CHECK int applied_to_instance(Manager *manager, const json_t *instance, json_t **ret,
                                   Error *error);

/* Gives {parameters, credentials}; the credentials are an object, as the provider gave them. */
MUST_CHECK int applied_to_binding(Manager *manager, const json_t *binding, json_t **ret,
                                  Error *error);
