/* A job, in the words of the broker API. */
#pragma once

#include "reconcilers/services/drivers/job.h"

/* Where a service belongs. */
typedef struct {
    const char *cluster_id, *namespace_id;
} OsbPlace;

const char *osb_method(Action action);

/* These give new paths, for osb_request. */
char *osb_start_path(const Job *job, bool accepts_incomplete);
char *osb_poll_path(const Job *job);
char *osb_fetch_path(const Job *job);

/* Whether it is an update that would carry only its context, which few brokers allow. */
bool osb_has_nothing_to_send(const Job *job);

/* A new object, for a provision, an update or a bind. */
json_t *osb_start_body(const Job *job, const OsbPlace *place, int minor_version);
