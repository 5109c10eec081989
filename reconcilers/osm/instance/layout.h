/* The members of a network service and their KDUs, as `{member: {kdu: chart}}`. OSM silently drops
 * values that are given for a name it does not know, so lastop checks them. No I/O. */
#pragma once

#include "reconcilers/osm/instance/desired.h"

/* `{member: the id of its VNFD}`, from an NSD in either form. */
json_t *layout_members(const json_t *nsd);

/* `vnfds` maps ids to descriptors. A member whose VNFD is absent is null, and takes any KDU. */
json_t *layout_of_descriptors(const json_t *nsd, const json_t *vnfds);
json_t *layout_of_records(const json_t *vnf_records);
NEVER_NULL char *layout_member_of(const json_t *vnf_record);

MUST_CHECK int layout_check(const json_t *layout, const NsDesired *desired, Error *error);

/* The `kdu_model` that one of an NsDesired's KDUs asks for, or NULL if it leaves `chart` as it is.
 */
char *layout_model(const json_t *kdu, const char *chart);

/* The names of the resources of a KDU that a scaling aspect of its VNFD scales, as a new array;
 * "" stands for the chart itself. For an unknown aspect, all that can be scaled. */
json_t *layout_scaled_resources(const json_t *vnfd, const char *aspect, const char *kdu);
