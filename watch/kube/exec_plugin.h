/* A kubeconfig's credential plugin. It never gets a terminal. */
#pragma once

#include "base/json.h"
#include "base/stop.h"

/* Runs the plugin that `exec` describes, and gives the `status` of its ExecCredential. `ca` is the
 * cluster's, in PEM, for plugins that ask to be told about the cluster. */
MUST_CHECK int exec_plugin_run(const json_t *exec, const json_t *cluster, const char *ca,
                               const Stop *stop, json_t **ret, Error *error);
