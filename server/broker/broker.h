/* The Open Service Broker API, served. A request becomes a ServiceInstance or a ServiceBinding, and
 * nothing else is stored, so any replica can answer any request. */
#pragma once

#include "controller/runtime/manager.h"
#include "server/http/server.h"

#define BROKER_API_BODY_MAX (256 * KIB)

typedef struct {
    const char *address;
    const char *namespace;             /* where the resources go */
    const char *credentials_directory; /* holds username and password */
    const char *certificate_directory; /* holds tls.crt and tls.key; NULL for plain HTTP */
    const char *bundle_selector;       /* on ServiceBundles' labels; NULL offers all */
    const char *target_selector; /* on the namespaces that a platform may name; NULL for none */
    Usec idle_timeout;
} BrokerApiOptions;

/* Call before the manager runs. The options' strings must outlive the server. */
MUST_CHECK int broker_api_serve(Manager *manager, Server *server, const BrokerApiOptions *options,
                                Error *error);
