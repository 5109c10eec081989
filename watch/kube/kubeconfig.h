/* Finds out which API server to talk to, and as whom. */
#pragma once

#include "base/json.h"

/* Entries as a kubeconfig spells them, with file names made independent of that file. */
typedef struct {
    json_t *cluster, *user;
    char *namespace; /* the context's or the pod's; "" if there is none */
    bool in_cluster;
} KubeConfig;

/* As kubectl, uses the first of: `path`, the files in KUBECONFIG, ~/.kube/config, the pod's service
 * account. `path` and `context` may be NULL. */
MUST_CHECK int kubeconfig_load(const char *path, const char *context, KubeConfig *ret,
                               Error *error);
/* The same, but as in controller-runtime the service account goes before ~/.kube/config. */
MUST_CHECK int kubeconfig_load_for_operator(const char *path, const char *context, KubeConfig *ret,
                                            Error *error);
void kubeconfig_done(KubeConfig *config);
DEFINE_AUTO_VALUE(KubeConfig, kubeconfig_done)
