#include "reconcilers/osm/client/owner.h"

#include "base/digest.h"
#include "base/text.h"

#define MARK_START "[lastop "
#define ABBREVIATED_MAX 128
#define HASH_DIGITS 16
#define DESCRIPTION_LENGTH_MAX 255

/* A name may be longer than a whole description. */
static char *abbreviate(const char *name)
{
    if (strlen(name) <= ABBREVIATED_MAX)
        return xstrdup(name);
    return format("%.*s%.*s", ABBREVIATED_MAX - HASH_DIGITS, name, HASH_DIGITS,
                  digest_of(DIGEST_SHA256, name).hex);
}

static bool is_same(const char *left, const char *right)
{
    AUTO(char) *a = abbreviate(left);
    AUTO(char) *b = abbreviate(right);
    return streq(a, b);
}

bool owner_writes(const Owner *owner, const char *mark)
{
    return is_same(owner->name, mark);
}

bool owner_has_mark(const Owner *owner, const char *mark)
{
    const char *at = strrchr(owner->name, '@');
    AUTO(char) *without_cluster =
        at && text_is_uuid(at + 1) ? xstrndup(owner->name, at - owner->name) : NULL;
    return owner_writes(owner, mark) ||
           (without_cluster && strchr(without_cluster, '/') && is_same(without_cluster, mark)) ||
           (owner->was_anonymous && streq(mark, OWNER_ANONYMOUS));
}

bool owner_may_prune(const Owner *owner, const char *mark)
{
    return owner_writes(owner, mark) ||
           (owner_has_mark(owner, mark) && !streq(mark, OWNER_ANONYMOUS));
}

bool owner_takes_over(const Owner *owner, const char *mark)
{
    JSON_EACH(other, owner->take_over_from)
        if (is_same(json_text(other), mark))
            return !owner_writes(owner, mark);
    return false;
}

char *owner_explain_foreign(const Owner *owner, const char *mark)
{
    if (owner->is_cli)
        return format("belongs to %s; to take it over, give --take-over-from '%s'", mark, mark);
    return format("belongs to %s; to take it over, set takeOverFrom: [\"%s\"]", mark, mark);
}

/* OSM refuses quotes in a description. */
char *owner_mark_description(const char *description, const char *name)
{
    AUTO(char) *abbreviated = abbreviate(name);
    AUTO(char) *mark = format(MARK_START "%s]", abbreviated);
    AUTO(char) *no_single = text_replace(description, "'", "’");
    AUTO(char) *unquoted = text_replace(no_single, "\"", "”");
    AUTO(char) *text = text_clean(unquoted, DESCRIPTION_LENGTH_MAX - strlen(mark) - 1);
    return format("%s%s%s", text, *text_trim(text) ? " " : "", mark);
}

char *owner_mark_of(const json_t *instance)
{
    const char *mark = strrchr(json_text_at(instance, "description"), '[');
    if (!mark || !starts_with(mark, MARK_START) || !ends_with(mark, "]"))
        return xstrdup("");
    return xstrndup(mark + strlen(MARK_START), strlen(mark) - strlen(MARK_START) - 1);
}
