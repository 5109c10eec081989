/* The resources that the broker API makes for a platform, and the Secrets with their parameters.
 *
 * Such a Secret has no owner reference: after a restore that would be stale, and the garbage
 * collector would take the Secret. It is found by a label, and deleted with its resource. */
#pragma once

#include "controller/runtime/manager.h"

/* Only what has this label is shown to platforms or changed for them. */
#define ORIGIN_LABEL "lastop.dev/origin"
#define ORIGIN "broker-api"
#define PLATFORM_PARAMETERS_KEY "parameters"
/* The user on whose behalf a platform asks. */
#define REQUESTER_ANNOTATION "lastop.dev/requested-by"

bool platform_owns(const json_t *object);

/* The Secret that a resource's spec names, or "". */
const char *platform_secret_name(const json_t *object);

MUST_CHECK int platform_secret_create(Kube *kube, Ref owner, const char *name,
                                      const json_t *parameters, Error *error);
/* Makes a missing one again from the record, if that has the values which it held. */
MUST_CHECK int platform_secret_recover(Manager *manager, const Resource *resource,
                                       const json_t *object, Error *error);
/* Deletes all of a resource's, also those that a failed request has left. */
MUST_CHECK int platform_secrets_delete(Kube *kube, Ref owner, Error *error);
