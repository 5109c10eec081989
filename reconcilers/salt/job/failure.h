/* Finds the cause of a failure among an orchestration's states, and puts it into words. Pure.
 *
 * `states` maps Salt's "mod_|-id_|-name_|-fun" to results. The lastop runner adds `__lastop__` to a
 * failed one: {silent: [minion], retcodes: {minion: code}}. */
#pragma once

#include "reconcilers/salt/job/censor.h"

typedef struct {
    char *message;
    bool has_silent;  /* some minion did not answer, and may still be at work */
    bool only_silent; /* the first state to fail did so for no other reason */
} Failure;

/* Returns false if no state has failed. Otherwise the caller owns the message. */
bool failure_find(const json_t *states, Censor censor, Failure *ret);

/* The states within what state.orchestrate returned, a list of errors in their place, or NULL. */
const json_t *states_of(const json_t *returned);
const char *state_id(const json_t *state);

/* Quotes a comment or an error, which is a string or a list of them. Returns a new string. */
char *failure_quote(Censor censor, const json_t *words);
