/* Decides what an action does to which nodes, or refuses it before anything is touched: a
 * SaltClusterAction's `status.plan`. Pure. */
#pragma once

#include "reconcilers/salt/cluster/plan_inputs.h"

/* Each is a job, and an entry of the action's status. */
#define ACTION_NODES_MAX 250

typedef enum {
    ACTION_REFRESH,
    ACTION_BOOTSTRAP,
    ACTION_JOIN,
    ACTION_REMOVE,
    ACTION_UPGRADE,
    ACTION_UNKNOWN, /* of a newer release; it is neither planned nor expanded */
} ActionType;

ActionType action_type(const json_t *spec);

/* A refusal is ERROR_INVALID, with one CamelCase word in `ret_reason`. */
MUST_CHECK int action_plan(const PlanInputs *inputs, json_t **ret, const char **ret_reason,
                           Error *error);

/* What the plan will do or has done, in a sentence. */
char *action_plan_summary(const json_t *spec, const json_t *plan);
/* The names of the plan's nodes that are cordoned among `nodes`, and were not before. */
json_t *action_left_cordoned(const json_t *plan, const json_t *nodes);
