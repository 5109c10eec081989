/* Ops files: each YAML document of one describes an NS instance. */
#pragma once

#include "base/json.h"
#include "reconcilers/osm/package/problems.h"

#define OPS_SIZE_MAX (1 * MIB)
#define OPS_SERVICES_MAX 1000
#define OPS_MEMORY_MAX (48 * MIB) /* of all their specs */

typedef struct {
    char *path;
    int line;
    const char *name; /* of the instance; borrowed from `spec` */
    json_t *spec;     /* an OsmNetworkService's, less what the repository adds */
    bool invalid;     /* one of the problems says why */
} OpsService;

typedef struct {
    OpsService *items;
    size_t count;
    size_t weight; /* of the specs, as json_weight has it */
} OpsServices;

void ops_services_done(OpsServices *services);

/* Fails once a limit above has been passed. No service is added from then on. */
MUST_CHECK int ops_check_limits(const OpsServices *services, Error *error);

/* Adds a file's services, or its problems. `variables` may be NULL, and if it is empty, nothing is
 * substituted: files written for OSM Ops may well hold a `${`. */
void ops_parse(OpsServices *services, const char *path, const char *text, size_t size,
               const json_t *variables, Problems *problems);

/* NULL if there is none. */
const OpsService *ops_find(const OpsServices *services, const char *name);

/* Keeps the service from being applied. */
void ops_reject(OpsService *service, Problems *problems, const char *message);
