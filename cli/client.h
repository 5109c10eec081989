/* What the commands that talk to a cluster share: kubectl's flags, and the user's own credentials.
 */
#pragma once

#include "cli/command.h"
#include "watch/kube/client.h"

typedef struct {
    const char *kubeconfig, *context;
    const char *namespace; /* the context's, unless a flag gave one; NULL with all_namespaces */
    bool all_namespaces;
    const char *output; /* NULL, "json" or "yaml" */
    const char *name;   /* the operand */

    Stop *stop;
    Kube *kube;
} Client;

#define CLUSTER_FLAGS(client)                                                                      \
    {"namespace", "NAME", "Else the context's", 'n', .text = &(client).namespace},                 \
        {"context", "NAME", "The kubeconfig's context to use", .text = &(client).context},         \
    {                                                                                              \
        "kubeconfig", "FILE", "Else KUBECONFIG, or ~/.kube/config", .text = &(client).kubeconfig   \
    }
#define OUTPUT_FLAG(client)                                                                        \
    {                                                                                              \
        "output", "FORMAT", "json or yaml", 'o', .text = &(client).output                          \
    }
#define ALL_NAMESPACES_FLAG(client)                                                                \
    {                                                                                              \
        "all-namespaces", NULL, "In every namespace", 'A', .on = &(client).all_namespaces          \
    }

/* Connects, calls `act`, and returns the exit status. `client` is the first member of the
 * command's options, which is what `act` gets. */
int client_run(Client *client, const Usage *usage, int (*act)(void *options, Error *error));

/* The whole collection, as a new array. */
MUST_CHECK int client_list(const Client *client, const Resource *resource, json_t **ret,
                           Error *error);

/* The ServiceOffering of that name, or the only one with that name in its catalog. */
MUST_CHECK int client_offering(const Client *client, const char *name, json_t **ret, Error *error);

/* Its plans that can still be chosen, as a new array. */
json_t *client_plans(const json_t *offering);

/* The ServiceBindings of an instance, as a new array. */
MUST_CHECK int client_bindings(const Client *client, const char *instance, json_t **ret,
                               Error *error);

/* Tells what was done: as "serviceinstance/db created", or as the object in the -o format. */
void client_report(const Client *client, const json_t *object, const char *what);
