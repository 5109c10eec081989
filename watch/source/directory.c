#include "watch/source/directory.h"

#include "base/text.h"

int source_roots_add(SourceRoots *roots, const char *text, Error *error)
{
    const char *equals = strchr(text, '=');
    if (!equals || equals == text || equals[1] != '/' || !equals[1 + strspn(equals + 1, "/")])
        return fail(error, ERROR_INVALID,
                    "'%s' is not NAMESPACE=DIR, with an absolute directory other than /", text);

    char *directory = xstrdup(equals + 1);
    for (size_t end = strlen(directory); directory[end - 1] == '/';)
        directory[--end] = '\0';
    APPEND(roots->items, roots->count, (SourceRoot){xstrndup(text, equals - text), directory});
    return 0;
}

int source_roots_open(const SourceRoots *roots, const char *namespace, const char *path,
                      const Stop *stop, Tree **ret, const char **ret_rest, Error *error)
{
    ARRAY_EACH(root, roots->items, roots->count) {
        const char *rest = path_below(path, root->directory);
        if (!rest || !streq(root->namespace, namespace))
            continue;
        if (tree_open(root->directory, stop, ret, error) < 0)
            return -1;
        *ret_rest = rest + strspn(rest, "/");
        return 0;
    }
    return fail(error, ERROR_INVALID,
                "%s is not below a --source-root that the operator has for the namespace %s", path,
                namespace);
}

char *directory_commit(const Tree *tree)
{
    for (AUTO(char) *at = xstrdup(tree_location(tree)); *at; replace_string(&at, path_parent(at))) {
        AUTO(char) *parent = path_parent(at);
        const char *name = path_name(at);
        size_t digits = strspn(name, "0123456789abcdef");
        /* Version 3 keeps its worktrees at the top of its root, and version 4 in .worktrees. */
        bool is_worktree = streq(at, tree_location(tree)) || ends_with(parent, "/.worktrees");
        if (is_worktree && !name[digits] && (digits == 40 || digits == 64))
            return xstrdup(name);
    }
    return NULL;
}
