/* What an action's plan is made from. */
#pragma once

#include "base/clock.h"
#include "base/json.h"

typedef struct {
    const json_t *action, *cluster; /* their specs */
    const json_t *report;           /* see inventory.h */
    const json_t *known;            /* the cluster's nodes as they were last listed */
    const json_t *neighbours;       /* the other SaltClusters of the same master */
    bool restored;                  /* `report` is from before a backup */
    Usec created;                   /* the SaltCluster's creation time */
} PlanInputs;
