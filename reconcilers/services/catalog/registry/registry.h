/* Reads an image's labels from an OCI registry, without its layers. */
#pragma once

#include "base/http.h"
#include "base/json.h"
#include "reconcilers/services/catalog/registry/image_name.h"

#define REGISTRY_REPLY_MAX (4 * MIB)
#define REGISTRY_REDIRECTS_MAX 5
#define REGISTRY_INDEX_DEPTH_MAX 3

typedef struct {
    Http *http;
    const char *docker_config; /* a pull secret's JSON, or NULL */
    const char *ca;            /* PEM, or NULL */
    bool insecure, plain_http;
} RegistryAccess;

/* Gives {digest, labels}. Of an index it gives the index's digest, so that each node pulls its own
 * platform, and the labels of one Linux image in it. All that is read is checked against its
 * digest. */
MUST_CHECK int registry_inspect(const RegistryAccess *access, const ImageName *name, json_t **ret,
                                Error *error);
