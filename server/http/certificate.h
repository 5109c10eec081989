/* A server's certificate and key, from files that may be replaced at any time. For one thread. */
#pragma once

#include <openssl/ssl.h>

#include "base/error.h"

typedef struct Certificate Certificate;

/* The paths must outlive the result. */
MUST_CHECK int certificate_load(const char *certificate_file, const char *key_file,
                                Certificate **ret, Error *error);
void certificate_free(Certificate *certificate);
DEFINE_AUTO(Certificate, certificate_free)

/* Looks at the files, for a new connection. While they are no pair, the last good one is used. */
SSL_CTX *certificate_context(Certificate *certificate);
