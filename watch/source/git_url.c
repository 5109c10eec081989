/* git, ssh and libcurl each parse an address in their own way. Only what all read alike passes. */

#include "watch/source/git_url.h"

#include <regex.h>

#include "base/file.h"
#include "base/text.h"

#define URL_MAX 2048

#define USER "[A-Za-z0-9_][A-Za-z0-9_.+-]*@"
#define HOST "([A-Za-z0-9_][A-Za-z0-9_.-]*|\\[[0-9A-Fa-f:.]+\\])"
#define PORT "(:[0-9]{1,5})?"
#define PATH "([^][?#\\[:space:][:cntrl:]:-][^][?#\\[:space:][:cntrl:]]*|)"

typedef struct {
    const char *scheme, *default_port;
    const char *pattern; /* its groups are the user, the host, the port and the path */
} Form;

static const Form FORMS[] = {
    {"https", ":443", "^https://()" HOST PORT "/" PATH "$"},
    {"http", ":80", "^http://()" HOST PORT "/" PATH "$"},
    {"ssh", ":22", "^ssh://(" USER ")?" HOST PORT "/" PATH "$"},
    {"ssh", ":22", "^(" USER ")" HOST "():" PATH "$"},
};

void git_url_done(GitUrl *url)
{
    free(url->text);
    free(url->origin);
    *url = (GitUrl){0};
}

static char *group_of(const char *text, regmatch_t group)
{
    return group.rm_so < 0 ? xstrdup("") : xstrndup(text + group.rm_so, group.rm_eo - group.rm_so);
}

static bool parse_as(const Form *form, const char *text, GitUrl *ret)
{
    regex_t pattern;
    regmatch_t groups[5];
    if (regcomp(&pattern, form->pattern, REG_EXTENDED) != 0)
        abort();
    bool matches = regexec(&pattern, text, COUNT(groups), groups, 0) == 0;
    regfree(&pattern);
    if (!matches)
        return false;

    AUTO(char) *host = text_lower(group_of(text, groups[2]));
    AUTO(char) *port = group_of(text, groups[3]);
    ret->text = xstrdup(text);
    ret->path = ret->text + groups[4].rm_so;
    ret->origin = format("%s://%s%s", form->scheme, host, text_or(port, form->default_port));
    ret->ssh = streq(form->scheme, "ssh");
    return true;
}

static bool holds_credentials(const char *text)
{
    const char *authority = strstr(text, "://");
    if (!authority)
        return false;
    authority += strlen("://");
    const char *at = memchr(authority, '@', strcspn(authority, "/"));
    return at && (!starts_with(text, "ssh://") || memchr(authority, ':', at - authority));
}

int git_url_parse(const char *text, GitUrl *ret, Error *error)
{
    if (holds_credentials(text))
        return fail(error, ERROR_INVALID, "the URL holds credentials, which belong in a Secret");

    /* git decodes an ssh:// address first, and takes "@[" anywhere in it for the host's start. */
    bool plausible = strlen(text) <= URL_MAX && !strcasestr(text, "%5b");
    for (size_t i = 0; plausible && i < COUNT(FORMS); i++)
        if (parse_as(&FORMS[i], text, ret))
            return 0;
    return fail(error, ERROR_INVALID,
                "the URL is none of https://host/path, http://host/path, ssh://user@host/path "
                "and user@host:path");
}

int git_url_resolve(const GitUrl *base, const char *text, GitUrl *ret, Error *error)
{
    if (!starts_with(text, "./") && !starts_with(text, "../"))
        return git_url_parse(text, ret, error);

    const char *start = base->path + strspn(base->path, "/");
    AUTO(char) *path = xstrndup(start, strlen(start) - ends_with(start, "/"));
    for (; starts_with(text, "./") || starts_with(text, "../"); text = strchr(text, '/') + 1) {
        if (starts_with(text, "./"))
            continue;
        if (!*path)
            return fail(error, ERROR_INVALID, "the URL climbs above its server's root");
        replace_string(&path, path_parent(path));
    }
    AUTO(char) *joined = path_join(path, text);
    AUTO(char) *whole = format("%.*s%s", (int)(start - base->text), base->text, joined);
    return git_url_parse(whole, ret, error);
}
