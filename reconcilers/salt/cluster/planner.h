/* A plan in the making, for plan.c and its parts. Each function that returns an int may refuse the
 * action. */
#pragma once

#include "reconcilers/salt/cluster/plan_inputs.h"

#define API_PORT 6443

typedef struct {
    const PlanInputs *in;
    const json_t *members; /* the cluster's nodes now */
    json_t *plan, *nodes;  /* `nodes` is the plan's */
    const char **reason;
    Error *error;
} Planner;

#define refuse(p, why, ...) (*(p)->reason = (why), fail((p)->error, ERROR_INVALID, __VA_ARGS__))

static inline const char *node_name(const json_t *node)
{
    return json_text_at(node, "name");
}

/* A new object with only its name, minion and address. */
json_t *node_identity(const json_t *node);

/* What the minion said of itself, or NULL if it is silent. */
const json_t *planner_answer(const Planner *p, const char *minion);
MUST_CHECK int planner_need_minion(Planner *p, const char *minion);
MUST_CHECK int planner_need_state(Planner *p, const char *state);

void planner_skip(Planner *p, const char *name);
void planner_add_control_planes(Planner *p, const json_t *nodes, const json_t *leaving);
MUST_CHECK int planner_choose_leader(Planner *p, const json_t *leaving);

MUST_CHECK int planner_bootstrap(Planner *p);
MUST_CHECK int planner_join(Planner *p);
MUST_CHECK int planner_remove(Planner *p);
MUST_CHECK int planner_upgrade(Planner *p);
void planner_refresh(Planner *p);
