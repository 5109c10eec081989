/* A job of an instance or a binding, as the driver of whatever provides the service is given it. */
#pragma once

#include "reconcilers/services/catalog/offering.h"

typedef enum {
    ACTION_PROVISION,
    ACTION_UPDATE,
    ACTION_DEPROVISION,
    ACTION_BIND,
    ACTION_UNBIND,
} Action;

/* "provision", and so on. */
const char *action_name(Action action);
/* The action behind a type of operation, or false if that kind of resource has no such type. A
 * rotate is a bind, and a revoke is an unbind. */
MUST_CHECK bool action_of(const Resource *resource, const char *type, Action *ret);
bool action_removes(Action action);

/* What a job has left, beyond its Report. Any call of a driver may add to it. */
typedef struct {
    char *dashboard_url;
    json_t *credentials; /* an object */
    json_t *saved_state; /* an object, to be merged into the instance's `state` */
    char *revision;      /* a more exact name for the one that ran, such as an image's digest */
    Usec renew_at;       /* by clock_wall: when a binding's credentials should be rotated */
    bool shared;         /* a bind gave the instance's own credentials, which nothing revokes */
    bool needs_unbind;   /* although they are shared, the bind may have done something */

    /* Of a failure. */
    char *cause;      /* why; the report's description then holds the last step, if any */
    json_t *evidence; /* for status.failure */
    bool unsupported; /* the provider has no such action */
    /* Something may be left. The operation stays in progress while a `mitigating` job is sent,
     * until one succeeds. Then a provision or bind ends as failed, and a deprovision or unbind as
     * succeeded. What has an `adopted` id is never removed unasked. */
    bool orphaned;
    bool unusable;     /* instance_usable: false */
    bool unrepeatable; /* update_repeatable: false */
} Outputs;

/* A resolved spec is all that a job needs to know of an instance or a binding: its spec, with the
 * catalog and its Secrets read. Any member may be absent.
 *
 *     both      id           as the provider knows it
 *               adopted      true if a user chose that id, or it came from a backup
 *               name         of the resource
 *               given        the parameters that the user gave
 *               parameters   the same, with defaults
 *               secrets      those of their values that must not be shown
 *               parameterSecrets  the names of the Secrets that gave some of them
 *               held         see parameter_secrets.c
 *               fixed        the administrator's parameters, which outrank the others
 *               credentials  what the provision or the bind gave
 *               requester    the user on whose behalf a platform asked
 *     instance  namespace    where the service belongs
 *               offering     {name, id}; `name` is the ServiceOffering's
 *               plan         {name, id}
 *               askedPlan    spec.plan, which may be a name that the plan once had
 *               retained     see retained.h
 *               backend      the name of its Backend
 *               provider     what that back end's `pin` gave
 *               revision     `provider.revision` as of the provision or the last upgrade
 *               state        what a bundle has saved
 *     binding   bindResource   as in the spec
 *               predecessor    in a rotation, the id of the binding that it replaces
 *               shared, needsUnbind   as its bind reported
 */
typedef struct {
    const char *id; /* the operation's */
    Action action;
    const json_t *instance; /* a resolved spec; in an update, the new one */
    const json_t *previous; /* in an update, the one that holds so far; else NULL */
    const json_t *binding;  /* a resolved spec, in a bind or an unbind; else NULL */
    const json_t *handle;   /* what was reported when it started, or NULL */
    const char *owner;      /* as in its record */
    Usec started_at;        /* by clock_wall */
    bool mitigating;        /* this deprovision or unbind clears up after a failed job */
    bool follows_failure;   /* this update follows a failure that may have changed something */

    Reconcile *r; /* errors go to its `error` */
    const Engine *engine;
    Outputs outputs;
} Job;

void job_done(Job *job);
DEFINE_AUTO_VALUE(Job, job_done)

/* Whatever provides a service: a bundle's pods, or someone else's broker. */
typedef struct {
    const char *name;
    Driver driver; /* of Jobs; one that talks to a peer claims it first */
    /* What later jobs need from the catalog, whatever becomes of that, as a new object. Its
     * `revision` is what an upgrade changes: an image, or a plan's maintenance version. */
    json_t *(*pin)(const Choice *choice);

    /* The rest is optional. */

    /* Asks for the present credentials of a binding that exists. It succeeds without any if the
     * provider cannot be asked, and fails with ERROR_INVALID if it refuses. */
    int (*fetch)(Job *job, Report *report);
    /* Whether the job of r's last operation runs in the cluster, and would die with r. */
    bool (*is_active)(Reconcile *r);
} Backend;
