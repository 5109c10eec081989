#include "reconcilers/services/catalog/registry/login.h"

#include <fnmatch.h>
#include <strings.h>

#include "base/base64.h"
#include "base/buf.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"

/* Keys look like "quay.io", "*.example.com/team" or "https://index.docker.io/v1/". */
static bool key_covers(const char *key, const ImageName *name)
{
    AUTO(char) *host = xstrdup(strstr(key, "://") ? strstr(key, "://") + strlen("://") : key);
    if (ends_with(host, "/"))
        host[strlen(host) - 1] = '\0';
    char *path = host;
    strsep(&path, "/");
    if (!is_empty(path) && !list_contains("v1,v2", path) && !path_below(name->repository, path))
        return false;
    if (list_contains("index.docker.io,registry-1.docker.io", host))
        return streq(name->registry, DOCKER_HUB);

    /* A star stands for one part of a name. */
    AUTO(char) *pattern = text_replace(host, ".", "/");
    AUTO(char) *actual = text_replace(name->registry, ".", "/");
    return streq(host, name->registry) || fnmatch(pattern, actual, FNM_PATHNAME) == 0;
}

int login_for_image(const char *docker_config, const ImageName *name, char **ret, Error *error)
{
    AUTO(json_t) *config = NULL;
    if (docker_config && json_parse(docker_config, strlen(docker_config), &config, error) < 0)
        return fail_within(error, "the pull secret");

    const char *best_key = "";
    json_t *best = NULL;
    JSON_EACH_MEMBER(key, entry, json_at(config, "auths"))
        if (strlen(key) > strlen(best_key) && key_covers(key, name)) {
            best_key = key;
            best = entry;
        }

    AUTO(char) *pair =
        format("%s:%s", json_text_at(best, "username"), json_text_at(best, "password"));
    AUTO(char) *encoded = base64_encode(pair, strlen(pair));
    *ret = best ? format("Basic %s", text_or(json_text_at(best, "auth"), encoded)) : NULL;
    return 0;
}

static char *take_value(const char **at)
{
    AUTO(Buf) value = buf_make(BUF_UNLIMITED);
    bool quoted = **at == '"';
    for (*at += quoted; **at && **at != (quoted ? '"' : ','); (*at)++) {
        *at += quoted && **at == '\\' && (*at)[1];
        buf_add_char(&value, **at);
    }
    *at += quoted && **at;
    return buf_steal(&value);
}

char *login_challenge_parameter(const char *challenge, const char *name)
{
    const char *at = strchrnul(challenge, ' ');
    for (const char *equals; (equals = strchr(at += strspn(at, " ,"), '='));) {
        bool wanted =
            (size_t)(equals - at) == strlen(name) && strncasecmp(at, name, strlen(name)) == 0;
        at = equals + 1;
        AUTO(char) *value = take_value(&at);
        if (wanted)
            return TAKE(value);
    }
    return xstrdup("");
}
