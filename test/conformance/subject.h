/* What the suite needs to know of one operation of one driver. To add a driver, define a Subject
 * in subjects/, and give it a case in test_conformance.c. */
#pragma once

#include "test/unit/unit.h"

#include "controller/runtime/manager.h"

typedef struct {
    char *method, *host, *path, *query;
    json_t *body; /* may be NULL */
} Request;

typedef struct {
    int status;
    json_t *body; /* owned; may be NULL */
} Reply;

/* A fake of the system that carries the job out. It calls job_begin for each effect. Any member may
 * be NULL. */
typedef struct {
    /* Answers each request that is not for the API server. */
    Reply (*serve)(const Request *request);
    /* For a peer that also reads with POST. By default, all but a GET is a write. */
    bool (*is_write)(const Request *request);
    /* Told of each object that Kubernetes stores or removes. */
    void (*on_object)(const json_t *object);
    void (*on_tick)(void);
} Peer;

/* What runs the engine: the operator, or a command. */
typedef struct {
    /* Runs it from its start until it exits or crashes. */
    void (*run)(void);
    /* Takes the place of stop_sleep, and must call trial_tick. */
    bool (*sleep)(void);
    /* Whether it tells its user that all is as they asked. */
    bool (*reports_success)(void);
} Program;

/* How the operation must end, where that depends on the driver. An ending is "State/Reason" or
 * "State", and commas separate alternatives. */
typedef struct {
    const char *cancelled, *timed_out; /* once its job has been sent */
    const char *restored;              /* from a backup that was taken before its end */

    /* These two are NULL if it succeeds all the same. */
    const char *unanswered; /* the job's request got no reply */
    const char *traceless;  /* its intent is stored, and the peer shows no job */
} Endings;

typedef struct {
    const char *type; /* of the operation */
    const Program *program;
    const Peer *peer;
    Endings endings;

    /* Adds what exists beforehand, in Kubernetes and at the peer. */
    void (*prepare)(void);
    /* Whether the intent of the job is stored, given the resource's status. */
    bool (*has_intent)(const json_t *status);

    /* The rest is for the operator. */
    void (*install)(Manager *manager);
    const char *manifest; /* of the resource, as tree() takes it */
    bool deletes;         /* the operation is that of the resource's deletion */
    bool converges;     /* after a restore it asks the peer what is missing, and may send its job */
    bool stops_by_spec; /* the kind has spec.cancel and spec.timeout */
} Subject;

extern const Program OPERATOR;

extern const Subject BROKER_PROVISION, BUNDLE_PROVISION, OSM_CLI_INSTANTIATE, OSM_CLI_UPGRADE,
    OSM_INSTANTIATE, OSM_TERMINATE, OSM_UPGRADE, SALT_ORCHESTRATE;
