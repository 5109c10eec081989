#include "watch/source/git_access.h"

#include "base/base64.h"
#include "base/http/url.h"
#include "base/text.h"
#include "base/unicode.h"

#define KEYS "username,password,bearerToken,ca.crt,caFile,tls.crt,tls.key,identity,known_hosts"
#define CREDENTIAL_MAX (16 * KIB)

/* Shell code is constant. What comes from users reaches it in variables. */
#define CREDENTIAL_HELPER                                                                          \
    "!f() { printf 'username=%s\\npassword=%s\\n' \"$LASTOP_USERNAME\" \"$LASTOP_PASSWORD\"; }; f"
#define ASKPASS "#!/bin/sh\nprintf '%s\\n' \"$LASTOP_PASSWORD\"\n"
#define SSH_COMMAND                                                                                \
    "exec ssh -F /dev/null -i \"$LASTOP_IDENTITY\" -o IdentitiesOnly=yes -o IdentityAgent=none"    \
    " -o PreferredAuthentications=publickey -o NumberOfPasswordPrompts=1"                          \
    " -o UserKnownHostsFile=\"$LASTOP_KNOWN_HOSTS\" -o GlobalKnownHostsFile=/dev/null"             \
    " -o StrictHostKeyChecking=yes -o UpdateHostKeys=no -o CheckHostIP=no -o LogLevel=ERROR"

static bool has(const json_t *secret, const char *key)
{
    return json_string_length(json_object_get(secret, key)) > 0;
}

static char *text_of(const json_t *secret, const char *key)
{
    const json_t *value = json_object_get(secret, key);
    return text_trim(unicode_plain_text(json_text(value), json_string_length(value)));
}

static int read_line(const json_t *secret, const char *key, char **ret, Error *error)
{
    AUTO(char) *line = text_of(secret, key);
    if (strchr(line, '\n') || strlen(line) > CREDENTIAL_MAX)
        return fail(error, ERROR_INVALID, "the Secret's %s is not one line of at most %zu KiB", key,
                    CREDENTIAL_MAX / KIB);
    *ret = TAKE(line);
    return 0;
}

/* ssh refuses a key with carriage returns, or without its last newline. */
static int pass_file(Git *git, const json_t *secret, const char *key, const char *variable,
                     Error *error)
{
    if (!has(secret, key))
        return 0;
    AUTO(char) *text = text_of(secret, key);
    AUTO(char) *file = format("%s\n", text);
    GitPath path;
    if (git_add_file(git, file, strlen(file), &path, error) < 0)
        return -1;
    git_set_variable(git, variable, path.text);
    return 0;
}

static int grant_passphrase(Git *git, const json_t *secret, Error *error)
{
    AUTO(char) *passphrase = NULL;
    GitPath askpass;
    if (read_line(secret, "password", &passphrase, error) < 0 ||
        git_add_file(git, ASKPASS, strlen(ASKPASS), &askpass, error) < 0)
        return -1;
    git_set_variable(git, "LASTOP_PASSWORD", passphrase);
    git_set_variable(git, "SSH_ASKPASS", askpass.text);
    git_set_variable(git, "SSH_ASKPASS_REQUIRE", "force");
    return 0;
}

static int grant_ssh(Git *git, const json_t *secret, Error *error)
{
    if (!has(secret, "identity") || !has(secret, "known_hosts"))
        return fail(error, ERROR_DENIED, "SSH needs a Secret with identity and known_hosts");
    git_set_variable(git, "GIT_SSH_COMMAND", SSH_COMMAND);
    git_set_variable(git, "GIT_SSH_VARIANT", "ssh");
    if (pass_file(git, secret, "identity", "LASTOP_IDENTITY", error) < 0 ||
        pass_file(git, secret, "known_hosts", "LASTOP_KNOWN_HOSTS", error) < 0)
        return -1;
    return has(secret, "password") ? grant_passphrase(git, secret, error) : 0;
}

/* The helper is set for one origin, so git does not send the password on after a redirect. */
static int grant_password(Git *git, const GitUrl *url, const json_t *secret, Error *error)
{
    AUTO(char) *given = NULL;
    AUTO(char) *password = NULL;
    if (read_line(secret, "username", &given, error) < 0 ||
        read_line(secret, "password", &password, error) < 0)
        return -1;

    const char *username = text_or(given, "git");
    AUTO(char) *key = format("credential.%s.helper", url->origin);
    git_configure(git, key, CREDENTIAL_HELPER);
    git_set_variable(git, "LASTOP_USERNAME", username);
    git_set_variable(git, "LASTOP_PASSWORD", password);

    AUTO(char) *pair = format("%s:%s", username, password);
    AUTO(char) *encoded = base64_encode(pair, strlen(pair));
    git_add_secret(git, encoded);
    git_add_secret(git, password);
    return 0;
}

/* git would send the header on to wherever a redirect leads. */
static int grant_token(Git *git, const json_t *secret, Error *error)
{
    AUTO(char) *token = NULL;
    if (read_line(secret, "bearerToken", &token, error) < 0)
        return -1;
    AUTO(char) *header = format("Authorization: Bearer %s", token);
    git_configure(git, "http.extraHeader", header);
    git_configure(git, "http.followRedirects", "false");
    git_add_secret(git, token);
    return 0;
}

static int set_route(Git *git, const GitUrl *url, const json_t *secret, Error *error)
{
    AUTO(Url) server = {0};
    if (url_parse(url->origin, &server, error) < 0)
        return -1;
    const char *proxy = url_proxy_from_environment(&server);
    if (proxy) {
        git_configure(git, "http.proxy", proxy);
        git_add_secret(git, proxy);
    }
    if (!is_empty(getenv("SSL_CERT_FILE")))
        git_set_variable(git, "GIT_SSL_CAINFO", getenv("SSL_CERT_FILE"));
    return pass_file(git, secret, has(secret, "ca.crt") ? "ca.crt" : "caFile", "GIT_SSL_CAINFO",
                     error);
}

static int grant_http(Git *git, const GitUrl *url, const json_t *secret, Error *error)
{
    if (pass_file(git, secret, "tls.crt", "GIT_SSL_CERT", error) < 0 ||
        pass_file(git, secret, "tls.key", "GIT_SSL_KEY", error) < 0)
        return -1;
    if (has(secret, "bearerToken"))
        return grant_token(git, secret, error);
    if (has(secret, "username") || has(secret, "password"))
        return grant_password(git, url, secret, error);
    return 0;
}

static bool has_known_key(const json_t *secret)
{
    JSON_EACH_MEMBER(key, value, secret)
        if (list_contains(KEYS, key))
            return true;
    return false;
}

static bool is_only_for_github_app(const json_t *secret)
{
    return has(secret, "githubAppPrivateKey") && !has(secret, "password") &&
           !has(secret, "bearerToken") && !has(secret, "identity");
}

int git_grant_access(Git *git, const GitUrl *url, const char *home, const json_t *secret,
                     Error *error)
{
    if (is_only_for_github_app(secret))
        return fail(error, ERROR_DENIED,
                    "the Secret holds a GitHub App's keys, which only Flux can use; use "
                    "source.flux, or a Secret with an access token or a deploy key");
    if (secret && !has_known_key(secret))
        return fail(error, ERROR_DENIED, "the Secret has none of the keys %s", KEYS);
    if (url->ssh)
        return grant_ssh(git, secret, error);
    if (set_route(git, url, secret, error) < 0)
        return -1;
    return streq(url->origin, home) ? grant_http(git, url, secret, error) : 0;
}
