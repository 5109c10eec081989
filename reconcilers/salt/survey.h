/* Finds out what a master is, and what its configuration lacks. */
#pragma once

#include "reconcilers/salt/api.h"

/* Sets version, claimStore and missing in a SaltMaster's status. A master on which no job can run
 * is ERROR_INVALID. */
MUST_CHECK int survey_master(SaltApi *api, Http *http, json_t *status, Error *error);

/* Adds to a status' `missing`, or with no `effect` removes from it. */
void survey_note(json_t *status, const char *name, const char *effect);
