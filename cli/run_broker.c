#include "base/log.h"
#include "base/text.h"
#include "cli/run.h"
#include "cli/run_services.h"
#include "server/broker/broker.h"

static BrokerApiOptions options = {.idle_timeout = SERVER_IDLE_TIMEOUT};

static const Flag flags[] = {
    {"broker-bind-address", "ADDRESS", "Serve the Open Service Broker API here, such as :8443",
     .text = &options.address},
    {"broker-credentials", "DIR",
     "Holds the files username and password, which platforms must give",
     .text = &options.credentials_directory},
    {"broker-cert-dir", "DIR", "Holds tls.crt and tls.key; without it the broker API is plain HTTP",
     .text = &options.certificate_directory},
    {"broker-bundle-selector", "SELECTOR", "Offer only the ServiceBundles with these labels",
     .text = &options.bundle_selector},
    {"broker-target-selector", "SELECTOR", "Let platforms name the namespaces with these labels",
     .text = &options.target_selector},
    {"broker-idle-timeout", "DURATION", "Close a platform's connection that is idle for this long",
     .duration = &options.idle_timeout},
    {0},
};

static int check(void)
{
    options.namespace = run_broker_namespace();
    if (!run_is_address(options.address))
        return EXIT_SUCCESS;
    if (is_empty(options.credentials_directory))
        return command_misused(RUN_PATH, "--broker-bind-address needs --broker-credentials");
    if (is_empty(options.namespace))
        return command_misused(RUN_PATH, "--broker-bind-address needs --broker-namespace");
    return EXIT_SUCCESS;
}

static int install(const Operator *op, Error *error)
{
    if (!run_is_address(options.address))
        return 0;
    if (is_empty(options.certificate_directory))
        log_warn("the broker API has no TLS; see --broker-cert-dir", "address", options.address);
    return broker_api_serve(op->manager, op->server, &options, error);
}

const Part BROKER_PART = {flags, check, install};
