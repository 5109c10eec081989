#include "reconcilers/services/catalog/registry/image_name.h"

#include "base/text.h"

#define LOWER "abcdefghijklmnopqrstuvwxyz0123456789"
#define ALPHANUMERIC LOWER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

static bool is_made_of(const char *text, const char *characters)
{
    return *text && text[strspn(text, characters)] == '\0';
}

bool image_is_digest(const char *text)
{
    return starts_with(text, "sha256:") && strlen(text) == 71 &&
           is_made_of(text + strlen("sha256:"), "0123456789abcdef");
}

static bool is_repository(const char *text)
{
    for (const char *slash = text; (slash = strchr(slash, '/'));)
        if (strspn(++slash, LOWER) == 0)
            return false;
    return strspn(text, LOWER) > 0 && is_made_of(text, LOWER "._-/");
}

/* The first part names a registry only if it looks like a host. */
static void split_registry(ImageName *name)
{
    const char *slash = strchr(name->bare, '/');
    AUTO(char) *first = xstrndup(name->bare, slash ? slash - name->bare : 0);
    bool is_host = slash && (strpbrk(first, ".:") || streq(first, "localhost"));
    const char *path = is_host ? slash + 1 : name->bare;
    bool on_hub = !is_host || list_contains(DOCKER_HUB ",index.docker.io", first);

    name->registry = xstrdup(on_hub ? DOCKER_HUB : first);
    name->repository = format("%s%s", on_hub && !strchr(path, '/') ? "library/" : "", path);
}

int image_name_parse(const char *text, ImageName *ret, Error *error)
{
    char *digest = ret->bare = xstrdup(text);
    strsep(&digest, "@");
    char *tag = strrchr(ret->bare, '/') ?: ret->bare;
    strsep(&tag, ":");
    split_registry(ret);
    ret->reference = xstrdup(digest ?: tag ?: "latest");

    if (digest && !image_is_digest(digest))
        return fail(error, ERROR_INVALID, "a digest is sha256: and 64 hex digits");
    if (tag && (!is_made_of(tag, ALPHANUMERIC "._-") || strchr(".-", *tag)))
        return fail(error, ERROR_INVALID, "a tag is made of letters, digits, ., _ and -");
    if (!is_made_of(ret->registry, ALPHANUMERIC ".-:[]") || !is_repository(ret->repository))
        return fail(error, ERROR_INVALID,
                    "an image is [registry/]repository[:tag][@digest], in lower case and with no "
                    "scheme");
    return 0;
}

void image_name_done(ImageName *name)
{
    free(name->bare);
    free(name->registry);
    free(name->repository);
    free(name->reference);
    *name = (ImageName){0};
}
