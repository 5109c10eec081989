/* What an OsmNetworkService's spec asks for, in one form, with its Secrets read. No I/O. */
#pragma once

#include "base/json.h"

#define NS_SECRETS_MAX 16

typedef struct {
    const json_t *spec; /* borrowed, as the next three are */
    const char *name, *nsd, *vim;
    /* What is fixed at creation, as the NBI takes it but with VIM accounts by name. */
    json_t *config;
    /* What an upgrade can change: [{memberIndex, name, params, chartVersion, model, atomic}]. */
    json_t *kdus;
    json_t *secrets; /* for redact */
} NsDesired;

void ns_desired_done(NsDesired *desired);
DEFINE_AUTO_VALUE(NsDesired, ns_desired_done)

/* Gives the value of a Secret's key, as a string that may be binary. */
typedef int SecretReader(void *data, const char *name, const char *key, json_t **ret, Error *error);

/* Without a `read`, `valuesFrom` is checked but gives no values. No error quotes one. */
MUST_CHECK int ns_desired_make(NsDesired *desired, const json_t *spec, SecretReader *read,
                               void *data, Error *error);

/* One of `kdus`, or NULL. */
json_t *ns_find_kdu(const json_t *kdus, const char *member, const char *name);

/* Moves the options of OSM's upgrade, such as kdu_model, out of the values into a new object. */
json_t *ns_extract_upgrade_options(json_t *values);

/* The item of a config's list whose `key` is `name`, which is added if there is none. */
json_t *ns_config_entry(json_t *parent, const char *list, const char *key, const char *name);
/* Takes the KDUs' values and charts out of a config, and adds them to `kdus`, which may be NULL. */
void ns_config_extract_kdus(json_t *config, json_t *kdus);
