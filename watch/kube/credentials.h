/* Keeps a kubeconfig's token, client certificate and CA current. Thread-safe.
 *
 * Files are read again each minute, and a plugin is run again when its result expires. A file that
 * has become unreadable, empty or invalid leaves its last good content in use. */
#pragma once

#include "base/stop.h"
#include "watch/kube/kubeconfig.h"

typedef struct Credentials Credentials;

/* A copy of what one request needs. Each string is "" when there is none. */
typedef struct {
    char *token, *ca, *certificate, *key;
} Identity;

void identity_done(Identity *identity);
DEFINE_AUTO_VALUE(Identity, identity_done)

/* `config` must outlive the result. */
Credentials *credentials_new(const KubeConfig *config);
void credentials_free(Credentials *credentials);
DEFINE_AUTO(Credentials, credentials_free)

const KubeConfig *credentials_config(const Credentials *credentials);

MUST_CHECK int credentials_get(Credentials *credentials, const Stop *stop, Identity *ret,
                               Error *error);

/* Says that the server refused `used`, so that the next request looks for newer ones. */
void credentials_refused(Credentials *credentials, const Identity *used);
/* The next request reads the files again. A new CA or certificate may cure a failed connection. */
void credentials_reread(Credentials *credentials);
