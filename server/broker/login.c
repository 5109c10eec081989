#include "server/broker/login.h"

#include <openssl/crypto.h>
#include <strings.h>

#include "base/base64.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "base/unicode.h"

#define CREDENTIAL_MAX (4 * KIB)
#define REREAD_AFTER (1 * SECONDS)

static int read_line(const char *directory, const char *name, char **ret, Error *error)
{
    AUTO(char) *path = path_join(directory, name);
    AUTO(Buf) bytes = buf_make(CREDENTIAL_MAX);
    if (file_read(path, &bytes, error) < 0)
        return -1;
    AUTO(char) *text = text_trim(unicode_plain_text(buf_text(&bytes), bytes.size));
    if (!*text || strchr(text, '\n'))
        return fail(error, ERROR_INVALID, "%s must hold one line of text", path);
    *ret = TAKE(text);
    return 0;
}

int login_load(Login *login, Error *error)
{
    AUTO(char) *username = NULL, *password = NULL;
    login->read_at = clock_now();
    if (read_line(login->directory, "username", &username, error) < 0 ||
        read_line(login->directory, "password", &password, error) < 0)
        return -1;
    AUTO(char) *pair = format("%s:%s", username, password);
    login->expected = digest_of(DIGEST_SHA256, pair);
    return 0;
}

static void reread(Login *login)
{
    Error error;
    bool unreadable = login_load(login, &error) < 0;
    if (unreadable && !login->unreadable)
        log_warn("keeping the broker API's previous credentials", "error", error.message);
    login->unreadable = unreadable;
}

bool login_accepts(Login *login, const char *authorization)
{
    static const char scheme[] = "Basic ";
    if (clock_now() - login->read_at > REREAD_AFTER)
        reread(login);
    if (strncasecmp(authorization, scheme, strlen(scheme)) != 0)
        return false;

    size_t size = 0;
    AUTO(char) *pair = base64_decode(authorization + strlen(scheme), &size);
    if (!pair || strlen(pair) != size)
        return false;
    Digest given = digest_of(DIGEST_SHA256, pair);
    return CRYPTO_memcmp(given.hex, login->expected.hex, sizeof given.hex) == 0;
}
