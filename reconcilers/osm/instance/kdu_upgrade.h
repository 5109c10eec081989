/* The upgrade, if any, that brings one KDU in line with the spec. No I/O. */
#pragma once

#include "reconcilers/osm/instance/desired.h"
#include "reconcilers/osm/instance/release.h"

typedef struct {
    const NsDesired *desired;
    const NsFacts *facts;
    const json_t *function, *kdur; /* a VNF record, and one of its KDUs */
    bool is_adopted;               /* if so, values that lastop never set are kept */
    const json_t *kept; /* those values, as in a KduUpgrade; NULL to go by OSM's history */
} KduTarget;

typedef struct {
    Release release;
    /* These three are arrays of "member/kdu: path". */
    json_t *changes;
    json_t *kept;   /* values of an adopted instance that stay */
    json_t *scaled; /* replica counts that stay as scaling set them */

    /* The rest is NULL if the KDU is in line. */
    char *summary;     /* such as "redis to bitnami/redis:21.0.0: auth.password" */
    json_t *request;   /* the action */
    bool only_resends; /* no change, but Helm misread text that was sent without encoding */
    /* Why the request must not be sent, as a reason and a message. */
    const char *obstacle;
    char *obstacle_message;
} KduUpgrade;

void kdu_upgrade_done(KduUpgrade *upgrade);
DEFINE_AUTO_VALUE(KduUpgrade, kdu_upgrade_done)

KduUpgrade kdu_upgrade_plan(const KduTarget *target);
