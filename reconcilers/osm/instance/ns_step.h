/* The next step for an NS instance, from what is asked for and what OSM holds. The operator and
 * `lastop osm` share it. Only ns_step_perform does I/O. */
#pragma once

#include "reconcilers/osm/instance/desired.h"
#include "reconcilers/osm/instance/ns.h"

/* What the caller wants and remembers. Any pointer but the owner's name may be NULL. */
typedef struct {
    const NsDesired *desired; /* NULL to remove the instance */
    Owner owner;
    const char *known_id;      /* the instance that the caller has made or adopted */
    const json_t *kept;        /* `kept` of an earlier step for that instance */
    const char *recreate_id;   /* an instance that is to be replaced */
    const char *retry_marker;  /* the id of an operation: what failed up to it may be tried again */
    bool resend_needs_request; /* values that Helm misread are not sent again until someone asks */
    Usec wall;
} NsIntent;

typedef enum {
    NS_NONE,
    NS_FOLLOW, /* one of its operations is running */
    NS_PAUSE,  /* for something that ends by itself */
    NS_WAIT,   /* for something that someone else must do */
    NS_STALL,
    NS_CREATE,
    NS_UPGRADE,
    NS_REMOVE,
} NsAction;

/* Reasons. For the first two, replacing the instance is a way out. */
#define NS_BROKEN "Broken"
#define NS_CANNOT_CHANGE "CannotChange"
#define NS_MISREAD "ValuesMisread"

typedef struct {
    NsAction action;
    const char *reason;
    char *message;            /* may quote OSM, and so values */
    json_t *request;          /* to create or upgrade */
    const json_t *running;    /* the operation to follow; borrowed */
    const json_t *undeployed; /* borrowed: if there is one, call ns_discard and decide again */
    json_t *changes;          /* the values that upgrades will change, as "member/kdu: path" */
    bool owns;                /* the instance is the caller's, or is hereby adopted */
    bool takes_over;          /* from another owner: first call ns_set_new_owner */
    /* The caller's mark, borrowed, if the instance is its own but OSM does not show that mark. */
    const char *claim;
    /* What an adopted instance has beyond the spec and is left with, as "member/kdu: path". NULL
     * if the step did not get as far as the values. */
    json_t *kept;
    json_t *warnings;
} NsStep;

void ns_step_done(NsStep *step);
DEFINE_AUTO_VALUE(NsStep, ns_step_done)

NsStep ns_step_next(const NsIntent *intent, const NsFacts *facts);

/* For the last three actions: "instantiate", "upgrade" and "terminate". Otherwise NULL. */
const char *ns_step_type(const NsStep *step);
/* Sends the request of one of those. See ns_act for the answer. */
MUST_CHECK int ns_step_perform(const NsStep *step, const NsFacts *facts, Nbi *nbi, json_t **ret,
                               Error *error);
