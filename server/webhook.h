/* The push webhook of GitHub, GitLab and Gitea: POST /hooks/NAMESPACE/NAME.
 *
 * It only sets the OsmRepository's reconcile-at annotation, so any replica can answer. */
#pragma once

#include "controller/runtime/manager.h"
#include "server/http/server.h"

#define WEBHOOK_BODY_MAX (4 * MIB)

/* Requests at once, and then a second: for each path, and for all together. */
#define WEBHOOK_PATH_BURST 10
#define WEBHOOK_PATH_RATE 1
#define WEBHOOK_BURST 200
#define WEBHOOK_RATE 50

/* Call before the manager runs. */
MUST_CHECK int webhook_serve(Server *server, const char *address, Manager *manager, Error *error);
