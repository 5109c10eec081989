#include "base/base64.h"

#include <openssl/evp.h>
#include <string.h>

char *base64_encode(const void *data, size_t size)
{
    unsigned char *text = xmalloc((size + 2) / 3 * 4 + 1);
    EVP_EncodeBlock(text, data, (int)size);
    return (char *)text;
}

char *base64_decode(const char *text, size_t *ret_size)
{
    /* OpenSSL takes a dash for the end of a PEM block, and would drop the rest silently. */
    if (strchr(text, '-'))
        return NULL;

    size_t length = strlen(text);
    AUTO(char) *data = xmalloc(length + 1);
    unsigned char *out = (unsigned char *)data;
    int body = 0, tail = 0;

    EVP_ENCODE_CTX *context = EVP_ENCODE_CTX_new();
    if (!context)
        abort();
    EVP_DecodeInit(context);
    bool valid =
        EVP_DecodeUpdate(context, out, &body, (const unsigned char *)text, (int)length) >= 0 &&
        EVP_DecodeFinal(context, out + body, &tail) >= 0;
    EVP_ENCODE_CTX_free(context);
    if (!valid)
        return NULL;

    data[body + tail] = '\0';
    if (ret_size)
        *ret_size = (size_t)body + tail;
    return TAKE(data);
}
