/* The parts that `lastop run` is put together from, one file each. */
#pragma once

#include "cli/command.h"
#include "controller/runtime/manager.h"
#include "server/http/server.h"

#define RUN_PATH "lastop run"

typedef struct {
    Manager *manager;
    Server *server;
    const KubeConfig *config;
    const char *controllers; /* comma-separated */
} Operator;

typedef struct {
    const Flag *flags; /* ends with {0}; may be NULL */
    /* Checks the flags' values, and returns an exit status. Optional. */
    int (*check)(void);
    /* Adds its controllers and listeners. Nothing is running yet. */
    int (*install)(const Operator *op, Error *error);
} Part;

extern const Part BROKER_PART, CONSOLE_PART, OSM_PART, SALT_PART, SERVICES_PART, WEBHOOK_PART;

/* Whether a --*-bind-address asks for a listener. */
bool run_is_address(const char *address);
