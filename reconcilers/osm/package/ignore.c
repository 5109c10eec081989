#include "reconcilers/osm/package/ignore.h"

#include <fnmatch.h>

#include "base/hash.h"
#include "base/text.h"
#include "base/unicode.h"

/* What a rule takes in memory besides its text. */
#define RULE_WEIGHT 48

typedef struct {
    char *pattern; /* from the rule's directory; a slash ends each name */
    bool negated, directories_only;
} Rule;

typedef struct Rules {
    char *directory;
    struct Rules *above;
    Rule *items;
    size_t count;
    char *problem; /* why this directory's file, or one above, cannot be read */
    UT_hash_handle hh;
} Rules;

struct Ignore {
    Tree *tree;
    Rules *by_directory;
};

Ignore *ignore_new(Tree *tree)
{
    return NEW(Ignore, tree);
}

static void rules_free(Rules *rules)
{
    for (size_t i = 0; i < rules->count; i++)
        free(rules->items[i].pattern);
    free(rules->items);
    free(rules->directory);
    free(rules->problem);
    free(rules);
}

void ignore_free(Ignore *ignore)
{
    if (!ignore)
        return;
    HASH_FREE_ALL(ignore->by_directory, rules_free);
    free(ignore);
}

static void add_rule(Rules *rules, char *line)
{
    size_t end = strlen(line);
    while (end > 0 && line[end - 1] == ' ' && !(end > 1 && line[end - 2] == '\\'))
        line[--end] = '\0';
    if (*line == '#')
        return;

    Rule rule = {.negated = *line == '!', .directories_only = ends_with(line, "/")};
    if (rule.directories_only)
        line[end - 1] = '\0';
    line += rule.negated;
    if (!*line)
        return;

    /* Two stars at the end stand for what is inside, and not for the directory itself. */
    rule.pattern = format("%s%s%s/", strchr(line, '/') ? "" : "**/", line + (*line == '/'),
                          ends_with(line, "/**") ? "/*" : "");
    APPEND(rules->items, rules->count, rule);
}

static void read_rules(Rules *rules, Tree *tree)
{
    Error error;
    AUTO(char) *path = path_join(rules->directory, IGNORE_NAME);
    AUTO(Buf) file = buf_make(IGNORE_SIZE_MAX);
    if (tree_read(tree, path, &file, &error) < 0) {
        rules->problem = error.code == ERROR_NOT_FOUND ? NULL : xstrdup(error.message);
        return;
    }

    AUTO(char) *lines = unicode_plain_text(buf_text(&file), file.size);
    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));)
        add_rule(rules, line);
    tree_count_memory(tree, file.size + rules->count * RULE_WEIGHT);
}

static Rules *rules_of(Ignore *ignore, const char *directory)
{
    Rules *rules = NULL;
    HASH_FIND_STR(ignore->by_directory, directory, rules);
    if (rules)
        return rules;

    AUTO(char) *parent = path_parent(directory);
    rules = NEW(Rules, xstrdup(directory), *directory ? rules_of(ignore, parent) : NULL);
    if (rules->above && rules->above->problem)
        rules->problem = xstrdup(rules->above->problem);
    else
        read_rules(rules, ignore->tree);
    HASH_ADD_STR(ignore->by_directory, directory, rules);
    return rules;
}

static const char *after_name(const char *names)
{
    return strchr(names, '/') + 1;
}

static bool first_names_match(const char *pattern, const char *path)
{
    AUTO(char) *glob = xstrndup(pattern, strcspn(pattern, "/"));
    AUTO(char) *name = xstrndup(path, strcspn(path, "/"));
    return *pattern && fnmatch(glob, name, 0) == 0;
}

/* Only the latest `**` is ever tried again, which keeps the work quadratic. */
static bool matches(const char *pattern, const char *path)
{
    const char *after_stars = NULL, *swallowed = NULL;
    while (*path) {
        if (starts_with(pattern, "**/")) {
            pattern = after_stars = after_name(pattern);
            swallowed = path;
        } else if (first_names_match(pattern, path)) {
            pattern = after_name(pattern);
            path = after_name(path);
        } else if (after_stars) {
            pattern = after_stars;
            path = swallowed = after_name(swallowed);
        } else {
            return false;
        }
    }
    return !*pattern;
}

static bool is_ignored(const Rules *rules, const char *path, bool is_directory)
{
    AUTO(char) *ended = format("%s/", path);
    for (; rules; rules = rules->above)
        for (size_t i = rules->count; i-- > 0;) {
            const Rule *rule = &rules->items[i];
            if ((is_directory || !rule->directories_only) &&
                matches(rule->pattern, path_below(ended, rules->directory)))
                return !rule->negated;
        }
    return false;
}

int ignore_list(Ignore *ignore, const char *directory, TreeListing *ret, Error *error)
{
    if (tree_list(ignore->tree, directory, ret, error) < 0)
        return -1;
    const Rules *rules = rules_of(ignore, directory);
    if (rules->problem)
        return fail(error, ERROR_INVALID, "%s", rules->problem);

    size_t kept = 0;
    ARRAY_EACH(node, ret->nodes, ret->count) {
        if (is_ignored(rules, node->path, node->type == TREE_DIRECTORY))
            tree_node_done(node);
        else
            ret->nodes[kept++] = *node;
    }
    ret->count = kept;
    return 0;
}

bool ignore_covers(Ignore *ignore, const TreeNode *node)
{
    if (!*node->path)
        return false;
    AUTO(TreeNode) parent = {path_parent(node->path), TREE_DIRECTORY};
    return ignore_covers(ignore, &parent) ||
           is_ignored(rules_of(ignore, parent.path), node->path, node->type == TREE_DIRECTORY);
}

bool ignore_always(const char *name)
{
    static const char *const patterns[] = {
        ".gitignore", ".gitattributes", ".gitmodules", ".gitkeep",    IGNORE_NAME,     ".DS_Store",
        "._*",        "__MACOSX",       "Thumbs.db",   "desktop.ini", ".idea",         ".vscode",
        "*~",         ".*.sw[a-p]",     "#*#",         ".#*",         "..[0-9][0-9]*", "..data*",
    };
    for (size_t i = 0; i < COUNT(patterns); i++)
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    return false;
}
