/* Image references, read as container runtimes read them. */
#pragma once

#include "base/error.h"

#define DOCKER_HUB "docker.io"

typedef struct {
    char *bare;       /* as written, less tag and digest */
    char *registry;   /* "host" or "host:port" */
    char *repository; /* "library/busybox" */
    char *reference;  /* the digest, else the tag, else "latest" */
} ImageName;

/* `ret` starts zeroed, and needs image_name_done even after a failure. */
MUST_CHECK int image_name_parse(const char *text, ImageName *ret, Error *error);
void image_name_done(ImageName *name);
DEFINE_AUTO_VALUE(ImageName, image_name_done)

/* Whether `text` is "sha256:" and 64 hex digits. */
bool image_is_digest(const char *text);
