/* What the commands that talk to a cluster share: kubectl's flags, and the user's credentials. */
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
    const KubeConfig *config;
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

/* What a command does once it is connected. Its Client is the first member of `options`. */
typedef int (*ClientAction)(void *options, Error *error);

/* Connects, calls `act`, and returns the exit status. The second parses the arguments first. */
int client_run(Client *client, const Usage *usage, ClientAction act);
int client_main(Client *client, const Usage *usage, int argc, char **argv, ClientAction act);

/* "serviceinstance/db", as a new string. */
char *title_of(const json_t *object);

/* Prints in the -o format, as kubectl does. An array is printed as a List. */
void client_print(const Client *client, const json_t *json);
/* Tells what was done: as "serviceinstance/db created", or as the object in the -o format. */
void client_report(const Client *client, const json_t *object, const char *what);
