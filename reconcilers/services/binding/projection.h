/* A binding's Secret within a workload, as servicebinding.io lays it out. Pure.
 *
 * Only whole entries of named lists are added, so that applying the workload's own manifest leaves
 * them alone; and what is in place is never moved, so that doing it again rolls nothing. */
#pragma once

#include "base/json.h"

typedef struct {
    const char *binding;      /* the ServiceBinding's name */
    const char *secret;       /* the Secret's name */
    const char *serial;       /* of the credentials; a new one rolls the workload */
    const char *directory;    /* below $SERVICE_BINDING_ROOT */
    const json_t *containers; /* names; NULL or empty for all */
    const json_t *env;        /* [{name, key}]; may be NULL */
} Projection;

/* Edits the workload. It fails with ERROR_INVALID rather than replace something of the owner's. */
MUST_CHECK int projection_apply(json_t *workload, const Projection *projection, Error *error);
/* Takes out all that was added for a binding, and nothing else. */
void projection_remove(json_t *workload, const char *binding);

/* The annotation in which a pod has the serial that it was made with, as a new string. */
char *projection_serial_annotation(const char *binding);

/* Whether every pod that a Deployment, StatefulSet or DaemonSet counts is of its present template,
 * and up. */
bool workload_has_rolled(const json_t *workload);
