/* Creates an instance or a binding with the parameters that flags give. */
#pragma once

#include "cli/client.h"
#include "reconcilers/services/catalog/plan.h"

typedef struct {
    Values pairs;       /* NAME=VALUE */
    const char *file;   /* a JSON or YAML mapping */
    Values from_secret; /* SECRET/KEY */
} ParameterFlags;

void parameter_flags_done(ParameterFlags *flags);

#define PARAMETER_FLAGS(flags)                                                                     \
    {"param", "NAME=VALUE", "One parameter; may be repeated", 'p', .values = &(flags).pairs},      \
        {"params-file", "FILE", "Parameters as JSON or YAML; - is standard input", 'f',            \
         .text = &(flags).file},                                                                   \
    {                                                                                              \
        "params-from", "SECRET/KEY", "Parameters from a Secret; may be repeated",                  \
            .values = &(flags).from_secret                                                         \
    }

/* Adds the parameters to `object`'s spec, typed as the plan says, and calls orders_submit. */
MUST_CHECK int order_create(const Client *client, const ParameterFlags *flags,
                            const json_t *offering, const json_t *plan, const Resource *resource,
                            json_t *object, json_t **ret, Error *error);
