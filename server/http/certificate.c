#include "server/http/certificate.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"

#define PAIR_MAX (512 * KIB)

struct Certificate {
    const char *certificate_file, *key_file;
    char *text;    /* of both files as last read, whether good or not */
    Usec retry_at; /* if that was not good: OpenSSL opens the files anew, which may have failed */
    SSL_CTX *context;
};

DEFINE_AUTO(SSL_CTX, SSL_CTX_free)

static int replace_context(Certificate *c, Error *error)
{
    static char no_password[] = ""; /* or OpenSSL would ask on the terminal */
    AUTO(SSL_CTX) *context = SSL_CTX_new(TLS_server_method());
    if (!context)
        return fail(error, ERROR_FAILED, "cannot set up OpenSSL");
    SSL_CTX_set_default_passwd_cb_userdata(context, no_password);
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_RELEASE_BUFFERS);

    bool has_key = SSL_CTX_use_PrivateKey_file(context, c->key_file, SSL_FILETYPE_PEM) == 1;
    if (SSL_CTX_use_certificate_chain_file(context, c->certificate_file) != 1)
        return fail(error, ERROR_INVALID, "%s holds no certificate in PEM, or too weak a one",
                    c->certificate_file);
    if (!has_key)
        return fail(error, ERROR_INVALID, "%s holds no unencrypted key in PEM", c->key_file);
    if (SSL_CTX_check_private_key(context) != 1)
        return fail(error, ERROR_INVALID, "%s is not the key of %s", c->key_file,
                    c->certificate_file);

    SSL_CTX_free(c->context); /* its connections hold references */
    c->context = TAKE(context);
    return 0;
}

/* Succeeds also if the files are as they were. */
static int refresh(Certificate *c, Error *error)
{
    AUTO(Buf) text = buf_make(PAIR_MAX);
    if (file_read(c->certificate_file, &text, error) < 0 ||
        file_read(c->key_file, &text, error) < 0)
        return -1;
    if (c->text && streq(c->text, buf_text(&text)) && clock_now() < c->retry_at)
        return 0;
    replace_string(&c->text, buf_steal(&text));
    int result = replace_context(c, error);
    c->retry_at = result < 0 ? clock_now() + MINUTES : NEVER;
    return result;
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
    SSL_CTX_free(certificate->context);
    free(certificate->text);
    free(certificate);
}

SSL_CTX *certificate_context(Certificate *certificate)
{
    Error error;
    if (refresh(certificate, &error) < 0)
        log_warn("keeping the previous certificate", "error", error.message);
    return certificate->context;
}
