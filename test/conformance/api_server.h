/* Kubernetes in memory: versions and their guards, generations, the status subresource, finalizers
 * and the deletion of namespaces. It has no schemas, so manifests spell their defaults out. */
#pragma once

#include "test/conformance/subject.h"

#define API_SERVER "kubernetes.invalid:443"
#define OPERATOR_NAMESPACE "lastop-system"

/* It starts with the namespaces kube-system, shop and the operator's. */
void api_open(void);
void api_close(void);
/* Empties the namespaces that are being deleted, and removes the empty ones. */
void api_tick(void);

Reply api_serve(const Request *request);

/* The rest is for users and fakes, whose requests meet no fault. */

/* Stores an object as it is, with any status. Returns its path, as a new string. */
char *api_add(json_t *owned);
/* The same for a Secret in shop, from an object of strings. */
void api_add_secret(const char *name, json_t *owned_data);
/* Borrowed, or NULL. */
const json_t *api_get(const char *path);
/* Every object, by its path. Borrowed. */
json_t *api_objects(void);
/* Applies a merge patch, status and all. Like the next, it does nothing to what is not there. */
void api_edit(const char *path, json_t *owned_patch);
void api_delete(const char *path);

json_t *api_back_up(void);
/* Makes what was in a namespace anew, without its status or UID. Sandboxes are in no backup: they
 * stay as they are now, or are lost. */
void api_restore(json_t *owned_backup, bool keeps_sandboxes);
