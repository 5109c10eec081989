/* The request that creates an instance, and its comparison with an existing one. No I/O. */
#pragma once

#include "reconcilers/osm/instance/desired.h"
#include "reconcilers/osm/instance/ns.h"

/* The facts must have the NSD. ERROR_NOT_FOUND is for a VIM account that OSM lacks, and
 * ERROR_INVALID for a name that the descriptors lack. */
MUST_CHECK int ns_request_make(const NsDesired *desired, const NsFacts *facts, const char *owner,
                               json_t **ret, Error *error);

/* Fails, naming the difference, if the spec asks for what OSM cannot change in place. With
 * `lenient`, settings that only the instance has pass, and their keys are added to that array. */
MUST_CHECK int ns_request_compare(const NsDesired *desired, const NsFacts *facts, json_t *lenient,
                                  Error *error);
