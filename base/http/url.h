/* URLs, and the proxy that the environment chooses for one. */
#pragma once

#include "base/error.h"

typedef struct {
    char *scheme;
    char *host; /* an IPv6 address comes without brackets */
    char *port;
    char *authority; /* "host:port", which is safe to show: it has no password */
} Url;

/* The error does not quote `text`, which may hold a password. */
MUST_CHECK int url_parse(const char *text, Url *ret, Error *error);
void url_done(Url *url);
DEFINE_AUTO_VALUE(Url, url_done)

/* Percent-encodes text for use as one path segment or query value. */
char *url_escape(const char *text);

/* "host:port", with brackets around an IPv6 address. */
char *url_join_host(const char *host, const char *port);
bool url_is_address(const char *host);

/* HTTPS_PROXY or HTTP_PROXY, or NULL if the host is loopback or NO_PROXY lists it. */
const char *url_proxy_from_environment(const Url *url);
/* Whether a NO_PROXY list covers the URL: by "*", domain, address, CIDR block or "host:port". */
bool url_is_listed(const Url *url, const char *list);
