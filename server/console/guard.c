#include "server/console/guard.h"

#include <ctype.h>
#include <openssl/crypto.h>
#include <strings.h>

#include "base/http/url.h"
#include "base/text.h"

#define TOKEN_MAX (16 * KIB)

/* The name or address in a Host header, or "" if that is malformed. */
static char *name_in(const char *host)
{
    bool bracketed = *host == '[';
    const char *name = host + bracketed, *end = strchrnul(name, bracketed ? ']' : ':');
    const char *port = end + (*end == ']');
    int64_t number = 0;

    if ((bracketed && !*end) ||
        (*port && (*port != ':' || !text_to_int(port + 1, 1, 65535, &number))))
        return xstrdup("");
    return xstrndup(name, end - name);
}

bool console_accepts_host(const ConsoleAccess *access, const char *host)
{
    AUTO(char) *name = name_in(host);
    if (strcasecmp(name, "localhost") == 0 || streq(name, "127.0.0.1") || streq(name, "::1"))
        return true;
    if (access->run_token || !*name)
        return false;

    for (size_t i = 0; i < access->host_count; i++)
        if (strcasecmp(name, access->hosts[i]) == 0)
            return true;
    return url_is_address(name); /* only a name can be rebound */
}

bool console_is_own_origin(const char *origin, const char *host)
{
    if (!starts_with(origin, "http://") && !starts_with(origin, "https://"))
        return false;
    return *host && strcasecmp(strstr(origin, "://") + strlen("://"), host) == 0;
}

bool console_accepts_token(const ConsoleAccess *access, const char *token)
{
    size_t size = strlen(token);
    if (access->run_token)
        return size == strlen(access->run_token) &&
               CRYPTO_memcmp(token, access->run_token, size) == 0;

    /* A blank one would be sent as no token at all, and so as the anonymous user. */
    for (size_t i = 0; i < size; i++)
        if (!isgraph((unsigned char)token[i]))
            return false;
    return size > 0 && size <= TOKEN_MAX;
}
