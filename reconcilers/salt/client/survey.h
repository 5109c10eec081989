/* Finds out what a master has and lacks, for a SaltMaster's status. */
#pragma once

#include "reconcilers/salt/client/api.h"

/* The oldest revision of contrib/salt/_runners/lastop.py on which a run may begin. */
#define RUNNER_REVISION 2

#define EVENTS_RIGHT "the right @events"

/* Sets version, claimStore, runnerRevision and missing. A master that cannot run jobs at all is
 * ERROR_INVALID. One whose runner is absent or too old is ERROR_NOT_FOUND. */
MUST_CHECK int survey_master(SaltApi *api, Http *http, json_t *status, Error *error);

/* What lastop.info answers. It fails in the same ways. */
MUST_CHECK int survey_runner(SaltApi *api, Http *http, json_t **ret, Error *error);

/* Adds an entry to `status.missing`, or with a NULL `effect` removes it. */
void survey_note(json_t *status, const char *name, const char *effect);
