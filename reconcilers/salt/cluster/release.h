/* Kubernetes' versions. */
#pragma once

#include "base/memory.h"

typedef struct {
    int major, minor, patch;
} Release;

/* Of "1.34.3", "v1.34.3" or "v1.34.3+build". All zero if it is none of those. */
Release release_of(const char *text);
bool release_is_known(Release release);
/* As strcmp. */
int release_compare(Release a, Release b);
