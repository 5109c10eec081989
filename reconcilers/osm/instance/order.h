/* What an OsmNetworkService's spec asks for, in one form, with its Secrets read. No I/O. */
#pragma once

#include "base/json.h"

#define ORDER_SECRETS_MAX 16

typedef struct {
    const json_t *spec; /* borrowed, as the next three are */
    const char *name, *nsd, *vim;
    /* What is fixed at creation, as the NBI takes it but with VIM accounts by name. */
    json_t *config;
    /* What an upgrade can change: [{memberIndex, name, params, chartVersion, model, atomic}]. */
    json_t *kdus;
    json_t *secrets; /* for redact */
} NsOrder;

void ns_order_done(NsOrder *order);
DEFINE_AUTO_VALUE(NsOrder, ns_order_done)

/* Gives the value of a Secret's key, as a string that may be binary. */
typedef int SecretReader(void *data, const char *name, const char *key, json_t **ret, Error *error);

/* Without a `read`, `valuesFrom` is checked but gives no values. No error quotes one. */
MUST_CHECK int ns_order_make(NsOrder *order, const json_t *spec, SecretReader *read, void *data,
                             Error *error);

/* One of `kdus`, or NULL. */
json_t *ns_order_kdu(const NsOrder *order, const char *member, const char *name);

/* Takes the keys by which values steer OSM's upgrade out of them, and returns those as a new
 * object.
 */
json_t *ns_take_controls(json_t *values);

/* Takes the KDUs' values and charts out of a config, and adds them to `kdus`, which may be NULL. */
void ns_config_lift_kdus(json_t *config, json_t *kdus);
