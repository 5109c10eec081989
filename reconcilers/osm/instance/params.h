/* The parameters of an instance and of its members, which are not Helm values. No I/O.
 *
 * OSM gives them to cloud-init, and to the primitives that name them as "<name>". Where there is no
 * virtual machine, it accepts any other and does nothing with it. */
#pragma once

#include "reconcilers/osm/instance/desired.h"

/* What an NSD and its VNFDs, which are given by id, can make use of. A new object. */
json_t *params_usage(const json_t *nsd, const json_t *vnfds);

/* Refuses a parameter that nothing would read. */
MUST_CHECK int params_check_used(const json_t *usage, const NsDesired *desired, Error *error);

/* Refuses a Helm value that has to be encoded if a primitive reads it too: that would get the
 * encoded form. */
MUST_CHECK int params_check_shared(const json_t *usage, const NsDesired *desired, Error *error);

/* Takes the parameters that nothing reads out of a config. */
void params_drop_unused(const json_t *usage, json_t *config);
