/* A sandbox: the namespace in which one action's pod runs, and that pod's access to the target.
 *
 * Everything is named after the operation's id, so making it twice makes it once. The pod carries
 * a finalizer until its result is recorded, so a pod that is not there never ran. */
#pragma once

#include "base/clock.h"
#include "watch/kube/client.h"

#define OPERATION_LABEL "lastop.dev/operation"
#define OWNER_ANNOTATION "lastop.dev/owner"
#define POD_FINALIZER "lastop.dev/result"

/* Both go into a record, which is a Secret and so holds 1 MiB; credentials also go into an
 * argument. */
#define CREDENTIALS_SIZE_MAX (32 * KIB)
#define STATE_SIZE_MAX (256 * KIB)

/* The namespaces and the pods that have OPERATION_LABEL. */
extern const Resource SANDBOX, SANDBOX_POD;

typedef struct {
    char namespace[48];
    char name[48]; /* of the pod, and of whatever else is made for it */
} SandboxNames;

SandboxNames sandbox_names(const char *operation_id);

/* Whether a namespace has a name of the form that is kept for sandboxes. */
bool sandbox_is_named(const char *namespace);

typedef struct {
    const char *operation_id, *action;
    const char *owner;       /* as in the record */
    const char *target;      /* the namespace that the bundle acts on */
    bool target_may_be_gone; /* then it runs without rights: the service may live elsewhere */
    const json_t *bundle;    /* what its back end has pinned */
    const char *image;
    const char *pull_secret; /* a .dockerconfigjson, or NULL */
    const json_t *variables; /* these reach the pod through a Secret */
    const json_t *secrets;   /* an array of those of their values that must not be shown */
    const json_t *state;     /* may be NULL */
    Usec timeout;
} Launch;

/* Makes whatever is missing, the pod last. */
MUST_CHECK int sandbox_launch(Kube *kube, const Launch *launch, Error *error);

/* Takes the rights away, then deletes the pod, which may be NULL, and the namespace. */
MUST_CHECK int sandbox_remove(Kube *kube, const json_t *sandbox, const json_t *pod, Error *error);

/* What the bundle left, or NULL. ERROR_INVALID if it is malformed or too large. */
MUST_CHECK int sandbox_credentials(Kube *kube, const char *operation_id, json_t **ret,
                                   Error *error);
MUST_CHECK int sandbox_state(Kube *kube, const char *operation_id, json_t **ret, Error *error);

/* What the pod was given that must not be shown, as a new array. */
MUST_CHECK int sandbox_secrets(Kube *kube, const char *operation_id, json_t **ret, Error *error);

/* The end of the pod's log, or NULL if that cannot be had. It is neither masked nor clean. */
json_t *sandbox_log_tail(Kube *kube, const char *operation_id);
