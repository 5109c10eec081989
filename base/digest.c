#include "base/digest.h"

#include <openssl/evp.h>
#include <stdio.h>
#include <string.h>

static void require(bool succeeded)
{
    if (!succeeded) {
        fputs("lastop: OpenSSL cannot compute SHA-256 or MD5\n", stderr);
        abort();
    }
}

Hasher *hasher_new(DigestKind kind)
{
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    require(context &&
            EVP_DigestInit_ex(context, kind == DIGEST_MD5 ? EVP_md5() : EVP_sha256(), NULL));
    return context;
}

void hasher_free(Hasher *hasher)
{
    EVP_MD_CTX_free(hasher);
}

void hasher_add(Hasher *hasher, const void *data, size_t size)
{
    require(EVP_DigestUpdate(hasher, data, size));
}

Digest hasher_finish(Hasher *hasher)
{
    unsigned char bytes[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    require(EVP_DigestFinal_ex(hasher, bytes, &size));

    Digest digest = {{0}};
    for (size_t i = 0; i < size; i++) {
        digest.hex[2 * i] = "0123456789abcdef"[bytes[i] >> 4];
        digest.hex[2 * i + 1] = "0123456789abcdef"[bytes[i] & 15];
    }
    return digest;
}

Digest digest_of(DigestKind kind, const char *text)
{
    AUTO(Hasher) *hasher = hasher_new(kind);
    hasher_add(hasher, text, strlen(text));
    return hasher_finish(hasher);
}
