/* Reads an image's labels from an OCI registry, without its layers. */
#pragma once

#include "base/http/http.h"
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

/* Brings `image`, which starts as an empty object, up to date. On success it has `digest` and
 * `labels`. Of an index it has the index's digest, so that each node pulls its own platform, and
 * the labels of one Linux image in it. All that is read is checked against its digest.
 *
 * Docker Hub counts each GET of a manifest as a pull, so pass the same object again, also after a
 * failure. A tag is then checked with HEAD, and a digest that has been read needs no request. */
MUST_CHECK int registry_inspect(const RegistryAccess *access, const ImageName *name, json_t *image,
                                Error *error);
