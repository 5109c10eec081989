/* A sandbox: the namespace in which one action's pod runs, and that pod's access to the target.
 *
 * Everything is named after the operation's id, so making it twice makes it once. The pod carries
 * a finalizer until its result is recorded, so a pod that is not there never ran. */
#pragma once

#include "base/clock.h"
#include "watch/kube.h"

#define OPERATION_LABEL "lastop.dev/operation"
#define OWNER_ANNOTATION "lastop.dev/owner"

/* Namespaces, in a cache of their own that holds only sandboxes. */
extern const Resource SANDBOX;

typedef struct {
    char namespace[48];
    char name[48]; /* of the pod, and of whatever else is made for it */
} SandboxNames;

SandboxNames sandbox_names(const char *operation_id);

typedef struct {
    const char *operation_id, *action;
    const char *owner;       /* see record_owner */
    const char *target;      /* the namespace that the bundle acts on */
    const json_t *bundle;    /* a record's */
    const json_t *variables; /* these reach the pod through a Secret */
    Usec timeout;
} Launch;

/* Makes whatever is missing, the pod last. In a target that is being deleted no rights are given,
 * and the pod still runs: the service may live outside the cluster. */
MUST_CHECK int sandbox_launch(Kube *kube, const Launch *launch, Error *error);

/* Takes the rights away, then deletes the pod, which may be NULL, and the namespace. */
MUST_CHECK int sandbox_remove(Kube *kube, const json_t *sandbox, const json_t *pod, Error *error);

/* The credentials that the bundle left, or NULL. ERROR_INVALID if they are not a JSON object. */
MUST_CHECK int sandbox_credentials(Kube *kube, const char *operation_id, json_t **ret,
                                   Error *error);

/* The end of the pod's log, or "" if that cannot be had. Not yet redacted. */
char *sandbox_log_tail(Kube *kube, const char *operation_id);
