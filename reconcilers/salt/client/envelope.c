#include "reconcilers/salt/client/envelope.h"

#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/rsa.h>

#include "base/base64.h"
#include "base/text.h"

#define KEY_SIZE 32
#define NONCE_SIZE 12
#define TAG_SIZE 16
#define RSA_BITS_MIN 2048

DEFINE_AUTO(BIO, BIO_free)
DEFINE_AUTO(EVP_PKEY, EVP_PKEY_free)
DEFINE_AUTO(EVP_PKEY_CTX, EVP_PKEY_CTX_free)
DEFINE_AUTO(EVP_CIPHER_CTX, EVP_CIPHER_CTX_free)

/* Each of these gives base64, or NULL. */
static char *wrap_key(const char *public_key, const uint8_t *key)
{
    AUTO(BIO) *pem = BIO_new_mem_buf(public_key, -1);
    AUTO(EVP_PKEY) *rsa = PEM_read_bio_PUBKEY(pem, NULL, NULL, (char[]){""});
    if (!rsa || EVP_PKEY_get_bits(rsa) < RSA_BITS_MIN)
        return NULL;

    AUTO(EVP_PKEY_CTX) *context = EVP_PKEY_CTX_new(rsa, NULL);
    uint8_t wrapped[OPENSSL_RSA_MAX_MODULUS_BITS / 8];
    size_t size = sizeof wrapped;
    bool done = EVP_PKEY_encrypt_init(context) > 0 &&
                EVP_PKEY_CTX_set_rsa_padding(context, RSA_PKCS1_OAEP_PADDING) > 0 &&
                EVP_PKEY_CTX_set_rsa_oaep_md(context, EVP_sha256()) > 0 &&
                EVP_PKEY_encrypt(context, wrapped, &size, key, KEY_SIZE) > 0;
    return done ? base64_encode(wrapped, size) : NULL;
}

static char *encrypt_text(const uint8_t *key, const uint8_t *nonce, const char *context,
                          const char *text)
{
    AUTO(EVP_CIPHER_CTX) *cipher = EVP_CIPHER_CTX_new();
    size_t size = strlen(text);
    AUTO(char) *buffer = xcalloc(size + TAG_SIZE, 1);
    uint8_t *out = (uint8_t *)buffer;
    int written = 0;
    bool done =
        cipher && EVP_EncryptInit_ex(cipher, EVP_aes_256_gcm(), NULL, key, nonce) &&
        EVP_EncryptUpdate(cipher, NULL, &written, (const uint8_t *)context, (int)strlen(context)) &&
        EVP_EncryptUpdate(cipher, out, &written, (const uint8_t *)text, (int)size) &&
        EVP_EncryptFinal_ex(cipher, out + size, &written) &&
        EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_GET_TAG, TAG_SIZE, out + size) > 0;
    return done ? base64_encode(out, size + TAG_SIZE) : NULL;
}

int envelope_seal(const char *public_key, const char *context, const char *text, char **ret,
                  Error *error)
{
    uint8_t key[KEY_SIZE], nonce[NONCE_SIZE];
    if (RAND_bytes(key, sizeof key) <= 0 || RAND_bytes(nonce, sizeof nonce) <= 0)
        return fail(error, ERROR_FAILED, "OpenSSL has no random numbers");

    AUTO(char) *wrapped_key = wrap_key(public_key, key);
    AUTO(char) *ciphertext = encrypt_text(key, nonce, context, text);
    OPENSSL_cleanse(key, sizeof key);
    if (!wrapped_key || !ciphertext)
        return fail(error, ERROR_FAILED, "cannot encrypt to the lastop runner's public key");

    AUTO(char) *nonce_text = base64_encode(nonce, sizeof nonce);
    *ret = format("%s.%s.%s", wrapped_key, nonce_text, ciphertext);
    return 0;
}
