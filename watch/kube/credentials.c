#include "watch/kube/credentials.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#include "base/base64.h"
#include "base/file.h"
#include "base/text.h"
#include "base/thread.h"
#include "watch/kube/exec_plugin.h"

#define REREAD_INTERVAL (1 * MINUTES)

DEFINE_AUTO(BIO, BIO_free)
DEFINE_AUTO(X509, X509_free)
DEFINE_AUTO(EVP_PKEY, EVP_PKEY_free)

struct Credentials {
    const KubeConfig *config;
    Mutex mutex;
    Identity current;
    bool has_files;
    Usec files_due;  /* by clock_now */
    Usec plugin_due; /* by clock_wall */
};

void identity_done(Identity *identity)
{
    free(identity->token);
    free(identity->ca);
    free(identity->certificate);
    free(identity->key);
    *identity = (Identity){0};
}

Credentials *credentials_new(const KubeConfig *config)
{
    return NEW(Credentials, .config = config, .mutex = MUTEX_INIT,
               .current = {xstrdup(""), xstrdup(""), xstrdup(""), xstrdup("")});
}

void credentials_free(Credentials *credentials)
{
    if (credentials)
        identity_done(&credentials->current);
    free(credentials);
}

const KubeConfig *credentials_config(const Credentials *credentials)
{
    return credentials->config;
}

static int read_trimmed(const char *path, char **ret, Error *error)
{
    AUTO(Buf) content = buf_make(MIB);
    if (file_read(path, &content, error) < 0)
        return -1;
    AUTO(char) *text = text_trim(buf_steal(&content));
    if (!*text)
        return fail(error, ERROR_DENIED, "%s is empty", path);
    *ret = TAKE(text);
    return 0;
}

/* Reads `<field>-data`, or else the file that `<field>` names, or else gives "". */
static int read_pem(const json_t *entry, const char *field, char **ret, Error *error)
{
    AUTO(char) *data_field = format("%s-data", field);
    const char *data = json_text_at(entry, data_field), *path = json_text_at(entry, field);
    if (!*data && *path)
        return read_trimmed(path, ret, error);

    *ret = base64_decode(data, NULL);
    return *ret ? 0 : fail(error, ERROR_DENIED, "the kubeconfig's %s is not base64", data_field);
}

static X509 *parse_certificate(const char *pem)
{
    AUTO(BIO) *source = BIO_new_mem_buf(pem, -1);
    X509 *certificate = PEM_read_bio_X509(source, NULL, NULL, NULL);
    ERR_clear_error();
    return certificate;
}

static bool key_fits(const char *certificate_pem, const char *key_pem)
{
    static char no_passphrase[] = "";
    AUTO(X509) *certificate = parse_certificate(certificate_pem);
    AUTO(BIO) *source = BIO_new_mem_buf(key_pem, -1);
    AUTO(EVP_PKEY) *key = PEM_read_bio_PrivateKey(source, NULL, NULL, no_passphrase);
    bool fits = certificate && key && X509_check_private_key(certificate, key) == 1;
    ERR_clear_error();
    return fits;
}

static int load_ca(Credentials *c, Error *error)
{
    AUTO(char) *pem = NULL;
    if (read_pem(c->config->cluster, "certificate-authority", &pem, error) < 0)
        return -1;
    if (streq(pem, c->current.ca))
        return 0;

    AUTO(X509) *parsed = parse_certificate(pem);
    if (!parsed)
        return fail(error, ERROR_DENIED, "%s holds no PEM certificate",
                    text_or(json_text_at(c->config->cluster, "certificate-authority"),
                            "the kubeconfig's certificate-authority-data"));
    replace_string(&c->current.ca, TAKE(pem));
    return 0;
}

/* The two files are not replaced at the same instant, so a pair that does not fit is not taken. */
static int load_certificate(Credentials *c, Error *error)
{
    AUTO(char) *certificate = NULL;
    AUTO(char) *key = NULL;
    if (read_pem(c->config->user, "client-certificate", &certificate, error) < 0 ||
        read_pem(c->config->user, "client-key", &key, error) < 0)
        return -1;
    if (!*certificate && !*key)
        return 0;
    if (!key_fits(certificate, key))
        return fail(error, ERROR_DENIED,
                    "the kubeconfig's client-certificate and client-key are not a matching pair");
    replace_string(&c->current.certificate, TAKE(certificate));
    replace_string(&c->current.key, TAKE(key));
    return 0;
}

static int load_token(Credentials *c, Error *error)
{
    const char *path = json_text_at(c->config->user, "tokenFile");
    const char *literal = json_text_at(c->config->user, "token");
    char *token = NULL;

    if (*path && read_trimmed(path, &token, error) < 0)
        return -1;
    if (token || *literal)
        replace_string(&c->current.token, token ? token : text_trim(xstrdup(literal)));
    return 0;
}

static int load_files(Credentials *c, Error *error)
{
    int failures = (load_ca(c, error) < 0) + (load_certificate(c, error) < 0);
    failures += load_token(c, error) < 0;
    if (failures > 0 && !c->has_files) {
        error->code = ERROR_DENIED;
        return -1;
    }
    c->has_files = true;
    c->files_due = clock_now() + (failures > 0 ? SECONDS : REREAD_INTERVAL);
    return 0;
}

static int run_plugin(Credentials *c, const json_t *exec, const Stop *stop, Error *error)
{
    AUTO(json_t) *result = NULL;
    if (exec_plugin_run(exec, c->config->cluster, c->current.ca, stop, &result, error) < 0)
        return -1;

    replace_string(&c->current.token, xstrdup(json_text_at(result, "token")));
    if (*json_text_at(result, "clientCertificateData")) {
        replace_string(&c->current.certificate,
                       xstrdup(json_text_at(result, "clientCertificateData")));
        replace_string(&c->current.key, xstrdup(json_text_at(result, "clientKeyData")));
    }
    if (!time_parse(json_text_at(result, "expirationTimestamp"), &c->plugin_due))
        c->plugin_due = NEVER;
    return 0;
}

int credentials_get(Credentials *credentials, const Stop *stop, Identity *ret, Error *error)
{
    Credentials *c = credentials;
    LOCKED(&c->mutex);
    const json_t *exec = json_at(c->config->user, "exec");

    Error problem;
    if ((clock_now() >= c->files_due && load_files(c, &problem) < 0) ||
        (json_is_object(exec) && clock_wall() >= c->plugin_due &&
         run_plugin(c, exec, stop, &problem) < 0)) {
        *error = problem;
        return -1;
    }
    *ret = (Identity){xstrdup(c->current.token), xstrdup(c->current.ca),
                      xstrdup(c->current.certificate), xstrdup(c->current.key)};
    return 0;
}

void credentials_refused(Credentials *credentials, const Identity *used)
{
    LOCKED(&credentials->mutex);
    const Identity *current = &credentials->current;
    if (streq(used->token, current->token) && streq(used->certificate, current->certificate))
        credentials->files_due = credentials->plugin_due = 0;
}

void credentials_reread(Credentials *credentials)
{
    LOCKED(&credentials->mutex);
    credentials->files_due = 0;
}
