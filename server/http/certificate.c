#include "server/http/certificate.h"

#include <openssl/err.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"

#define PEM_MAX (256 * KIB)

typedef struct {
    X509 *leaf;
    STACK_OF(X509) * chain;
    EVP_PKEY *key;
} Pair;

struct Certificate {
    const char *certificate_file, *key_file;
    char *certificate_text, *key_text; /* as last read, whether good or not */
    Pair pair;
};

static void pair_done(Pair *pair)
{
    X509_free(pair->leaf);
    sk_X509_pop_free(pair->chain, X509_free);
    EVP_PKEY_free(pair->key);
}
DEFINE_AUTO_VALUE(Pair, pair_done)
DEFINE_AUTO(BIO, BIO_free)

static Pair pair_parse(const char *certificate_text, const char *key_text)
{
    char no_password[] = ""; /* or OpenSSL would ask on the terminal */
    AUTO(BIO) *certificates = BIO_new_mem_buf(certificate_text, -1);
    AUTO(BIO) *key = BIO_new_mem_buf(key_text, -1);
    Pair pair = {
        .leaf = PEM_read_bio_X509(certificates, NULL, NULL, no_password),
        .chain = sk_X509_new_null(),
        .key = PEM_read_bio_PrivateKey(key, NULL, NULL, no_password),
    };
    for (X509 *issuer; (issuer = PEM_read_bio_X509(certificates, NULL, NULL, no_password));)
        sk_X509_push(pair.chain, issuer);
    return pair;
}

static int adopt_texts(Certificate *c, Error *error)
{
    AUTO(Pair) pair = pair_parse(c->certificate_text, c->key_text);
    bool matched = pair.leaf && pair.key && X509_check_private_key(pair.leaf, pair.key) == 1;
    ERR_clear_error();
    if (!pair.leaf)
        return fail(error, ERROR_INVALID, "%s holds no certificate in PEM", c->certificate_file);
    if (!pair.key)
        return fail(error, ERROR_INVALID, "%s holds no unencrypted key in PEM", c->key_file);
    if (!matched)
        return fail(error, ERROR_INVALID, "%s is not the key of %s", c->key_file,
                    c->certificate_file);

    Pair previous = c->pair;
    c->pair = pair;
    pair = previous;
    return 0;
}

/* Succeeds also if the files are as they were. */
static int refresh(Certificate *c, Error *error)
{
    AUTO(Buf) certificate = buf_make(PEM_MAX);
    AUTO(Buf) key = buf_make(PEM_MAX);
    if (file_read(c->certificate_file, &certificate, error) < 0 ||
        file_read(c->key_file, &key, error) < 0)
        return -1;
    if (c->key_text && streq(c->certificate_text, buf_text(&certificate)) &&
        streq(c->key_text, buf_text(&key)))
        return 0;

    replace_string(&c->certificate_text, buf_steal(&certificate));
    replace_string(&c->key_text, buf_steal(&key));
    return adopt_texts(c, error);
}

int certificate_load(const char *certificate_file, const char *key_file, Certificate **ret,
                     Error *error)
{
    AUTO(Certificate) *certificate = NEW(Certificate, certificate_file, key_file);
    if (refresh(certificate, error) < 0)
        return -1;
    *ret = TAKE(certificate);
    return 0;
}

void certificate_free(Certificate *certificate)
{
    if (!certificate)
        return;
    pair_done(&certificate->pair);
    free(certificate->certificate_text);
    free(certificate->key_text);
    free(certificate);
}

static int on_handshake(SSL *ssl, void *data)
{
    Certificate *certificate = data;
    Error error;
    if (refresh(certificate, &error) < 0)
        log_warn("keeping the previous certificate", "error", error.message);
    const Pair *pair = &certificate->pair;
    return SSL_use_cert_and_key(ssl, pair->leaf, pair->key, pair->chain, true);
}

void certificate_attach(Certificate *certificate, SSL_CTX *context)
{
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_cert_cb(context, on_handshake, certificate);
}
