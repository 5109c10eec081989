#include "base/http/url.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <strings.h>

#include "base/buf.h"
#include "base/text.h"

DEFINE_AUTO(CURLU, curl_url_cleanup)

static char *part_of(CURLU *url, CURLUPart which)
{
    char *part = NULL;
    (void)curl_url_get(url, which, &part, CURLU_DEFAULT_PORT);
    bool bracketed = part && *part == '[';
    char *copy = bracketed ? xstrndup(part + 1, strlen(part) - 2) : xstrdup(part ? part : "");
    curl_free(part);
    return copy;
}

int url_parse(const char *text, Url *ret, Error *error)
{
    AUTO(CURLU) *parsed = curl_url();
    CURLUcode code = curl_url_set(parsed, CURLUPART_URL, text, CURLU_NON_SUPPORT_SCHEME);
    if (code != CURLUE_OK)
        return fail(error, ERROR_INVALID, "not a URL: %s", curl_url_strerror(code));

    ret->scheme = part_of(parsed, CURLUPART_SCHEME);
    ret->host = part_of(parsed, CURLUPART_HOST);
    ret->port = part_of(parsed, CURLUPART_PORT);
    ret->authority = url_join_host(ret->host, ret->port);
    return 0;
}

void url_done(Url *url)
{
    free(url->scheme);
    free(url->host);
    free(url->port);
    free(url->authority);
    *url = (Url){0};
}

char *url_escape(const char *text)
{
    static const char plain[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~";
    bool only_dots = text[strspn(text, ".")] == '\0'; /* ".." would climb the path */

    AUTO(Buf) escaped = buf_make(BUF_UNLIMITED);
    for (; *text; text++)
        if (!only_dots && strchr(plain, *text))
            buf_add_char(&escaped, *text);
        else
            buf_printf(&escaped, "%%%02X", (unsigned char)*text);
    return buf_steal(&escaped);
}

char *url_join_host(const char *host, const char *port)
{
    return strchr(host, ':') ? format("[%s]:%s", host, port) : format("%s:%s", host, port);
}

/* Returns the address's length in bits, or 0 if `text` is no address. */
static int parse_address(const char *text, uint8_t bytes[static 16])
{
    if (inet_pton(AF_INET, text, bytes) == 1)
        return 32;
    return inet_pton(AF_INET6, text, bytes) == 1 ? 128 : 0;
}

bool url_is_address(const char *host)
{
    uint8_t bytes[16];
    return parse_address(host, bytes) > 0;
}

static bool in_block(const char *host, const char *block)
{
    AUTO(char) *base = xstrndup(block, strcspn(block, "/"));
    uint8_t address[16] = {0}, network[16] = {0};
    int64_t bits = parse_address(host, address);
    if (bits == 0 || parse_address(base, network) != bits)
        return false;

    const char *slash = strchr(block, '/');
    if (slash && !text_to_int(slash + 1, 0, bits, &bits))
        return false;
    for (int i = 0; i < bits; i++)
        if ((address[i / 8] ^ network[i / 8]) & (0x80 >> i % 8))
            return false;
    return true;
}

static bool in_domain(const char *host, const char *domain)
{
    domain += strspn(domain, "*.");
    size_t length = strlen(host), tail = strlen(domain);
    return length >= tail && strcasecmp(host + length - tail, domain) == 0 &&
           (length == tail || host[length - tail - 1] == '.');
}

bool url_is_listed(const Url *url, const char *list)
{
    AUTO(char) *entries = xstrdup(list);
    char *rest = NULL;
    for (char *entry = strtok_r(entries, ", ", &rest); entry; entry = strtok_r(NULL, ", ", &rest))
        if (streq(entry, "*") || in_block(url->host, entry) || in_domain(url->host, entry) ||
            in_domain(url->authority, entry))
            return true;
    return false;
}

static const char *variable(const char *upper, const char *lower)
{
    return text_or(getenv(upper), text_or(getenv(lower), ""));
}

const char *url_proxy_from_environment(const Url *url)
{
    const char *proxy = streq(url->scheme, "https") ? variable("HTTPS_PROXY", "https_proxy")
                                                    : variable("HTTP_PROXY", "http_proxy");
    if (!*proxy || url_is_listed(url, "localhost,127.0.0.0/8,::1") ||
        url_is_listed(url, variable("NO_PROXY", "no_proxy")))
        return NULL;
    return proxy;
}
