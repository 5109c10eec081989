/* Hashes, in lower-case hex. */
#pragma once

#include "base/memory.h"

typedef enum {
    DIGEST_SHA256,
    DIGEST_MD5, /* only where a peer's format asks for it */
} DigestKind;

typedef struct {
    char hex[65];
} Digest;

typedef struct evp_md_ctx_st Hasher; /* OpenSSL's EVP_MD_CTX */

Hasher *hasher_new(DigestKind kind);
void hasher_free(Hasher *hasher);
DEFINE_AUTO(Hasher, hasher_free)

void hasher_add(Hasher *hasher, const void *data, size_t size);
/* Call once. */
Digest hasher_finish(Hasher *hasher);

Digest digest_of(DigestKind kind, const char *text);
