#include "watch/source/git_checkout.h"

#include "base/file.h"
#include "base/text.h"
#include "watch/source/git_command.h"

#define CONFIG_TIMEOUT (1 * MINUTES)

static void cut_suffix(char *text, const char *suffix)
{
    if (ends_with(text, suffix))
        text[strlen(text) - strlen(suffix)] = '\0';
}

/* Takes "scheme://user:password@host:port/path?query", "user@host:path" or a local path. */
static char *location_of(const char *url)
{
    const char *scheme_end = strstr(url, "://");
    const char *start = scheme_end ? scheme_end + strlen("://") : url;
    /* The last one, since people leave "@" and "/" unescaped in passwords. */
    if (*start != '/' && strchr(start, '@'))
        start = strrchr(start, '@') + 1;

    AUTO(char) *rest = xstrndup(start, strcspn(start, "?#"));
    size_t host_length = strcspn(rest, scheme_end ? "/" : ":/");
    AUTO(char) *host = text_lower(xstrndup(rest, host_length));
    char *port = strrchr(host, ':');
    if (port && !strchr(port, ']') &&
        (!starts_with(url, "http") || list_contains(":80,:443", port)))
        *port = '\0';

    const char *path = rest + host_length;
    char *location = format("%s/%s", host, path + strspn(path, ":/"));
    cut_suffix(location, "/");
    cut_suffix(location, ".git");
    cut_suffix(location, "/");
    return location;
}

int git_checkout_remote(const char *top, const Stop *stop, char **ret, Error *error)
{
    AUTO(Git) *git = git_new(clock_now() + CONFIG_TIMEOUT, stop);
    AUTO(Buf) config = buf_make(MIB);
    /* When GIT_DIR names it, git reads it even if another user owns it, as is usual in a CI
     * container. */
    AUTO(char) *git_dir = path_join(top, ".git");
    git_set_variable(git, "GIT_DIR", git_dir);
    if (git_run(git, &config, error, "git", "config", "--local", "--includes", "--list", "-z") < 0)
        return fail_within(error, "cannot read the git remote of %s", top);

    /* Each entry is a key, a line break and a value. */
    const char *url = NULL;
    for (size_t at = 0; at < config.size; at += strlen(config.data + at) + 1) {
        const char *entry = config.data + at, *value = strchr(entry, '\n');
        AUTO(char) *key = xstrndup(entry, strcspn(entry, "\n"));
        bool is_origin = streq(key, "remote.origin.url");
        if (value && (is_origin || (!url && starts_with(key, "remote.") && ends_with(key, ".url"))))
            url = value + 1;
        if (is_origin)
            break;
    }
    *ret = is_empty(url) ? NULL : location_of(url);
    return 0;
}
