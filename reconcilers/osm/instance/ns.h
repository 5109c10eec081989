/* NS instances in OSM: what is known of one, and the calls that change it. Records are as OSM gives
 * them, and may hold values that came from Secrets. */
#pragma once

#include "reconcilers/osm/client/nbi.h"
#include "reconcilers/osm/client/owner.h"

#define NS_INSTANCES "/nslcm/v1/ns_instances"

typedef struct {
    json_t *undeployed; /* records of the name that a lastop has made and never instantiated */
    json_t *same_name;  /* the other instances of the name */
    json_t *instance;   /* the known one among them, or else the only one; or NULL */
    json_t *operations; /* its operations, oldest first */
    json_t *functions;  /* its VNF records */
    json_t *nsd;        /* or NULL */
    json_t *vnfds;      /* by id */
    json_t *vims;       /* each VIM account's _id, by name */
    char *new_owner;    /* the owner that took the instance over last, or NULL */
} NsFacts;

void ns_facts_done(NsFacts *facts);
DEFINE_AUTO_VALUE(NsFacts, ns_facts_done)

/* Fills in only `undeployed` and `same_name`. */
MUST_CHECK int ns_list_by_name(NsFacts *facts, Nbi *nbi, const char *name, Error *error);
/* `known_id` may be "". Without an `nsd_id`, packages and VIM accounts are not read. */
MUST_CHECK int ns_gather(NsFacts *facts, Nbi *nbi, const char *name, const char *known_id,
                         const char *nsd_id, Error *error);

/* The instance's newest operation, or NULL. */
const json_t *ns_newest(const NsFacts *facts);
/* Its newest operation that is running, or NULL. */
const json_t *ns_running(const NsFacts *facts, Usec wall);
/* A new array: the ids of packages that OSM has in a newer revision than the instance runs. */
json_t *ns_outdated_packages(const NsFacts *facts);
/* A record's _id, or "". */
const char *ns_id(const json_t *record);

/* These give NULL for one that OSM does not list. */
MUST_CHECK int ns_get_instance(Nbi *nbi, const char *id, json_t **ret, Error *error);
MUST_CHECK int ns_get_operation(Nbi *nbi, const char *id, json_t **ret, Error *error);

/* Gives `[{_id, name}]` for the instances that lastop created and the owner may prune. */
MUST_CHECK int ns_list_owned(Nbi *nbi, const Owner *owner, json_t **ret, Error *error);

/* An instance's mark cannot be changed, so an owner that takes it over is noted on its NSD, which
 * OSM keeps as long as the instance. */
MUST_CHECK int ns_set_new_owner(Nbi *nbi, const json_t *instance, const char *owner, Error *error);

/* `{instance, operation}`, as a new object. */
json_t *ns_answer(const char *instance_id, const char *operation_id);

/* Each gives an ns_answer, without an operation if nothing had to be terminated. */
MUST_CHECK int ns_act(Nbi *nbi, const json_t *instance, const json_t *request, json_t **ret,
                      Error *error);
MUST_CHECK int ns_remove(Nbi *nbi, const json_t *instance, json_t **ret, Error *error);

/* An operation that has ended, or a release that cannot cancel, is no failure. */
MUST_CHECK int ns_cancel(Nbi *nbi, const char *operation_id, Error *error);

/* How long to wait for the next look at an operation of this age. */
Usec ns_poll_delay(Usec age);

/* Whether a failed call may still reach OSM, or still be waiting there. */
bool ns_is_in_doubt(const Error *error);
