/* The catalog that platforms see: the offerings of the selected bundles. */
#pragma once

#include "server/broker/call.h"

#define MAINTENANCE_VERSION_PREFIX "1.0.0+"

typedef struct {
    char text[32];
} MaintenanceVersion;

/* The maintenance_info.version that stands for an image. */
MaintenanceVersion offers_version(const char *image);

/* The body of GET /v2/catalog. */
json_t *offers_catalog(const BrokerApi *api);

/* An instance's own offering, which may have left the catalog, as a new object or NULL. */
json_t *offers_of_instance(const Call *call, const json_t *instance);

/* In the rest, what the body names wrongly is refused. */

/* The offering in the catalog with the body's service_id. */
MUST_CHECK int offers_find(Call *call, json_t **ret);
/* offers_of_instance, which must have that service_id. */
MUST_CHECK int offers_find_own(Call *call, const json_t *instance, json_t **ret);
/* The plan with the body's plan_id, even a removed one. */
MUST_CHECK int offers_find_plan(Call *call, const json_t *offering, const json_t **ret);
MUST_CHECK int offers_check_version(Call *call, const json_t *offering);
/* Refuses parameters that the offering's bundle would evaluate, or could not be passed. */
MUST_CHECK int offers_check_templates(Call *call, const json_t *offering, const json_t *parameters);
