/* Kinds of Kubernetes object, and the metadata that they all have. */
#pragma once

#include "base/json.h"
#include "base/scan.h"

#define LASTOP_API "lastop.dev/v1alpha1"

/* A kind, and how much of it a watch holds. Each is defined once and compared by address, and a
 * watched one has its own cache. So to watch another part of a kind, define another Resource. */
typedef struct {
    const char *api_version, *kind, *plural;
    bool cluster_scoped;

    /* Only a watch heeds these. */
    const char *selector; /* on labels; NULL for every object */
    bool metadata_only;
    bool optional; /* the kind need not be installed */
} Resource;

extern const Resource CONFIG_MAP, EVENT, LEASE, NAMESPACE, NETWORK_POLICY, POD, ROLE_BINDING,
    SECRET, SERVICE_ACCOUNT;

/* Names an object, or without `name` a collection. The strings are borrowed. */
typedef struct {
    const Resource *resource;
    const char *namespace, *name;
} Ref;

Ref ref_to(const Resource *resource, const json_t *object);
/* "namespace/name", or the name alone. */
char *ref_key(Ref ref);
/* For an Index: the key of what `object` names at `path` in its own namespace, or "". */
char *key_named_at(Span object, const char *path);
/* Its path on the API server. */
char *ref_path(Ref ref);

/* An object with only its type and name. */
json_t *object_make(Ref ref);

/* These give "" for what is absent. */
const char *name_of(const json_t *object);
const char *namespace_of(const json_t *object);
const char *uid_of(const json_t *object);
const char *label_of(const json_t *object, const char *key);
const char *annotation_of(const json_t *object, const char *key);
bool is_deleting(const json_t *object);

void set_label(json_t *object, const char *key, const char *value);
void set_annotation(json_t *object, const char *key, const char *value);
/* Makes `owner` its controller, so that it is collected when the owner goes. */
void set_owner(json_t *object, const Resource *owner_resource, const json_t *owner);
/* The UID of its controller. */
const char *owner_of(const json_t *object);
