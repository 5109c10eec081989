/* Names for the objects that lastop makes. */
#pragma once

#include "base/memory.h"

#define DNS_LABEL_MAX 63

#define MANAGED_BY_LABEL "app.kubernetes.io/managed-by"
#define MANAGED_BY "lastop"

/* Lower-case letters and digits, with one dash for each run of anything else and none at the ends,
 * in at most `max` bytes. It may be empty. */
char *name_slug(const char *text, size_t max);

/* "<parent>-<slug>-<8 hex>": a DNS label that is always the same for the same two arguments, and
 * differs where their slugs do not. */
char *name_generate(const char *parent, const char *real_name);
