/* A bundle's apb.yml. */
#pragma once

#include "base/json.h"

/* Gives the ServiceOffering that a definition describes, for the ServiceBundle `bundle`. Its name
 * and ids follow from names alone, so they survive a reinstall. The error gives the line. */
MUST_CHECK int definition_to_offering(const char *text, const char *bundle, json_t **ret,
                                      Error *error);
