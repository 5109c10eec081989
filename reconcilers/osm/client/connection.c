#include "reconcilers/osm/client/connection.h"

#include <strings.h>

#include "base/http/throttle.h"
#include "base/http/url.h"
#include "base/text.h"
#include "base/yaml/settings.h"

static const char *const keys[] = {
    "hostname", "url", "project", "user", "password", "ca.crt", "insecureSkipTLSVerify", NULL,
};

void osm_connection_done(OsmConnection *connection)
{
    free(connection->url);
    free(connection->peer);
    free(connection->project);
    free(connection->user);
    free(connection->password);
    free(connection->ca);
    *connection = (OsmConnection){0};
}

OsmConnection osm_connection_copy(const OsmConnection *c)
{
    return (OsmConnection){xstrdup(c->url),  xstrdup(c->peer),     xstrdup(c->project),
                           xstrdup(c->user), xstrdup(c->password), xstrdup(c->ca),
                           c->insecure,      c->https_assumed};
}

bool osm_connection_equal(const OsmConnection *a, const OsmConnection *b)
{
    return streq(a->url, b->url) && streq(a->project, b->project) && streq(a->user, b->user) &&
           streq(a->password, b->password) && streq(a->ca, b->ca) && a->insecure == b->insecure &&
           a->https_assumed == b->https_assumed;
}

static const char *field(const json_t *fields, const char *key)
{
    return json_text(json_object_get(fields, key));
}

static bool is_loopback(const char *bare_address)
{
    Error ignored;
    AUTO(char) *text = format("http://%s", bare_address);
    AUTO(Url) url = {0};
    if (url_parse(text, &url, &ignored) < 0)
        return false;
    return url_is_address(url.host) ? url_is_listed(&url, "127.0.0.0/8,::1")
                                    : strcasecmp(url.host, "localhost") == 0;
}

/* The password crosses a network in the clear only where "http://" is written out. */
static int set_address(OsmConnection *connection, const char *written, Error *error)
{
    AUTO(char) *address = text_trim(xstrdup(written));
    bool is_bare = !strstr(address, "://");
    connection->https_assumed = is_bare && !is_loopback(address);
    const char *scheme = connection->https_assumed ? "https://" : is_bare ? "http://" : "";

    AUTO(char) *url = format("%s%s", scheme, address);
    for (size_t end = strlen(url); end > 0 && url[end - 1] == '/';)
        url[--end] = '\0';

    AUTO(Url) parsed = {0};
    if (url_parse(url, &parsed, error) < 0)
        return fail_within(error, "hostname or url");
    if ((!streq(parsed.scheme, "http") && !streq(parsed.scheme, "https")) || strpbrk(url, "@?#"))
        return fail(error, ERROR_INVALID, "url must look like https://host:port");

    bool has_path = strchr(strstr(url, "://") + strlen("://"), '/');
    connection->peer = TAKE(parsed.authority);
    connection->url = format("%s%s", url, has_path && ends_with(url, "/osm") ? "" : "/osm");
    return 0;
}

void osm_connection_advise(const OsmConnection *connection, Error *error)
{
    if (!connection->https_assumed || error->code != ERROR_UNREACHABLE ||
        throttle_of(connection->peer).until)
        return;
    const char *address = connection->url + strlen("https://");
    AUTO(char) *problem = xstrdup(error->message);
    error_set(error, ERROR_UNREACHABLE,
              "%s; HTTPS was tried. If this OSM has only HTTP, and its password may travel "
              "unencrypted, replace the address with the line url: http://%.*s",
              problem, (int)(strlen(address) - strlen("/osm")), address);
}

static int from_fields(const json_t *fields, OsmConnection *ret, Error *error)
{
    const char *hostname = field(fields, "hostname"), *url = field(fields, "url");
    const char *insecure = text_or(field(fields, "insecureSkipTLSVerify"), "false");
    if (!*hostname == !*url)
        return fail(error, ERROR_INVALID, "exactly one of hostname and url is needed");
    if (!*field(fields, "user") || !*field(fields, "password"))
        return fail(error, ERROR_INVALID, "%s is missing",
                    *field(fields, "user") ? "password" : "user");
    if (!streq(insecure, "true") && !streq(insecure, "false"))
        return fail(error, ERROR_INVALID, "insecureSkipTLSVerify must be true or false");
    if (set_address(ret, text_or(url, hostname), error) < 0)
        return -1;

    ret->project = xstrdup(field(fields, "project"));
    ret->user = xstrdup(field(fields, "user"));
    ret->password = xstrdup(field(fields, "password"));
    ret->ca = xstrdup(field(fields, "ca.crt"));
    ret->insecure = streq(insecure, "true");
    return 0;
}

static int add_file_fields(json_t *fields, const char *text, size_t size, Error *error)
{
    AUTO(Settings) settings = {0};
    if (settings_parse(&settings, text, size, keys, error) < 0)
        return -1;

    for (const char *const *key = keys; *key; key++) {
        const char *value = NULL;
        if (settings_text(&settings, *key, &value, error) < 0)
            return -1;
        if (value)
            json_object_set_new(fields, *key, json_string(value));
    }
    return 0;
}

static int fail_in_file(Error *error, const char *name)
{
    return error->line ? fail_within(error, "%s:%d", name, error->line)
                       : fail_within(error, "%s", name);
}

int osm_connection_parse(const char *name, const char *text, size_t size, OsmConnection *ret,
                         Error *error)
{
    AUTO(json_t) *fields = json_object();
    if (add_file_fields(fields, text, size, error) < 0 || from_fields(fields, ret, error) < 0)
        return fail_in_file(error, name);
    return 0;
}

static bool is_setting(const char *name)
{
    for (const char *const *key = keys; *key; key++)
        if (streq(*key, name))
            return true;
    return false;
}

/* The only key that is no setting, or else the only one of them that is named like YAML. */
static const char *find_file(const json_t *data)
{
    const char *other = NULL, *yaml = NULL;
    size_t others = 0, yamls = 0;
    JSON_EACH_MEMBER(key, value, data) {
        if (is_setting(key))
            continue;
        other = key;
        others++;
        if (ends_with(key, ".yaml") || ends_with(key, ".yml")) {
            yaml = key;
            yamls++;
        }
    }
    return others == 1 ? other : yamls == 1 ? yaml : NULL;
}

/* `kubectl create secret --from-file` keeps a file's last line break, which nobody means. */
static json_t *without_line_end(const char *value)
{
    AUTO(char) *text = xstrdup(value);
    for (size_t end = strlen(text); end > 0 && strchr("\r\n", text[end - 1]);)
        text[--end] = '\0';
    return json_string(text);
}

int osm_connection_from_secret(const json_t *data, OsmConnection *ret, Error *error)
{
    AUTO(json_t) *fields = json_object();
    bool has_address = json_object_get(data, "hostname") || json_object_get(data, "url");
    const char *file = has_address || json_object_get(data, "user") ? NULL : find_file(data);
    const json_t *text = file ? json_object_get(data, file) : NULL;
    if (text && add_file_fields(fields, json_text(text), json_string_length(text), error) < 0)
        return fail_in_file(error, file);

    for (const char *const *key = keys; *key; key++)
        if (json_object_get(data, *key))
            json_object_set_new(fields, *key, without_line_end(field(data, *key)));
    return from_fields(fields, ret, error);
}
