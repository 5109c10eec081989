/* The mark that `lastop osm` has in OSM when no --owner is given. */

#include <ctype.h>
#include <stdio.h>

#include "base/digest.h"
#include "base/text.h"
#include "cli/osm.h"
#include "watch/source/git_checkout.h"

#define READABLE_MAX 111

/* OSM refuses quotes in a description, and splits a query's value at commas. A hash keeps apart the
 * names that lose something here. */
static char *make_mark(const char *name)
{
    char *mark = xstrndup(name, MIN(strlen(name), (size_t)READABLE_MAX));
    for (char *c = mark; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("._/:-", *c))
            *c = '-';
    if (!streq(mark, name))
        replace_string(&mark, format("%s-%.16s", mark, digest_of(DIGEST_SHA256, name).hex));
    return mark;
}

void workspace_identify(Workspace *w)
{
    if (w->mark)
        return;
    Error error;
    AUTO(char) *given = path_join(tree_location(w->tree), text_or(w->path, ""));
    AUTO(char) *root = realpath(given, NULL) ?: xstrdup(given);
    AUTO(char) *top = path_find_upwards(root, ".git");
    w->place = xstrdup(path_below(root, top ?: tree_location(w->tree)) ?: "");
    if (top && git_checkout_remote(top, http_stop(w->http), &w->remote, &error) < 0 &&
        is_empty(w->owner))
        fprintf(stderr, "warning: the owner is " OWNER_ANONYMOUS ": %s\n", error.message);

    if (!is_empty(w->owner) || !w->remote) {
        w->mark = xstrdup(text_or(w->owner, OWNER_ANONYMOUS));
        return;
    }
    AUTO(char) *name = format("%s%s%s", w->remote, *w->place ? "//" : "", w->place);
    w->mark = make_mark(name);
}
