#include "base/yaml/settings.h"

#include <ctype.h>

#include "base/text.h"

#define TYPOS_MAX 2

void settings_done(Settings *settings)
{
    yaml_free(settings->yaml);
}

/* Whether at most `edits` insertions, deletions and changes of a letter turn `a` into `b`. */
static bool is_near(const char *a, const char *b, int edits)
{
    for (; *a && tolower((unsigned char)*a) == tolower((unsigned char)*b); b++)
        a++;
    if (!*a || !*b)
        return strlen(a) + strlen(b) <= (size_t)edits;
    return edits > 0 && (is_near(a + 1, b, edits - 1) || is_near(a, b + 1, edits - 1) ||
                         is_near(a + 1, b + 1, edits - 1));
}

static const char *nearest_key(const char *key, const char *const *keys)
{
    for (int edits = 0; edits <= TYPOS_MAX; edits++)
        for (const char *const *known = keys; *known; known++)
            if (is_near(key, *known, edits))
                return *known;
    return NULL;
}

int settings_check_keys(Settings *settings, const char *const *keys, Error *error)
{
    JSON_EACH_MEMBER(key, value, settings->root) {
        if (starts_with(key, "x-") || *key == '.')
            continue;
        const char *meant = nearest_key(key, keys);
        if (meant && !streq(meant, key))
            return fail_at(error, settings_line(settings, key), "unknown key %s; did you mean %s?",
                           key, meant);
        if (!meant && !settings->unknown_key)
            settings->unknown_key = key;
    }
    return 0;
}

int settings_check_repeats(const Yaml *yaml, Error *error)
{
    const json_t *repeated = json_array_get(yaml->repeated, 0);
    if (repeated)
        return fail_at(error, (int)json_int_at(repeated, "line"), "%s is given twice",
                       json_text_at(repeated, "key"));
    return 0;
}

int settings_parse(Settings *settings, const char *text, size_t size, const char *const *keys,
                   Error *error)
{
    json_t *root = NULL;
    if (yaml_parse(text, size, YAML_KUBECTL, &settings->yaml, error) < 0)
        return -1;
    if (json_array_size(settings->yaml->documents) &&
        yaml_mapping(settings->yaml, &root, error) < 0)
        return -1;
    settings->root = root;
    if (settings_check_keys(settings, keys, error) < 0)
        return -1;
    return settings_check_repeats(settings->yaml, error);
}

int settings_line(const Settings *settings, const char *key)
{
    return yaml_line(settings->yaml, settings->root, key);
}

int settings_text(const Settings *settings, const char *key, const char **ret_borrowed,
                  Error *error)
{
    const json_t *value = json_object_get(settings->root, key);
    if (json_is_object(value) || json_is_array(value))
        return fail_at(error, settings_line(settings, key), "%s must be one value", key);
    *ret_borrowed = yaml_text(settings->yaml, settings->root, key);
    return 0;
}

int settings_list(const Settings *settings, const char *key, json_t **ret, Error *error)
{
    const json_t *value = json_object_get(settings->root, key);
    const char *only = yaml_text(settings->yaml, settings->root, key);
    AUTO(json_t) *list = only ? json_pack("[s]", only) : json_array();
    if (json_is_object(value))
        return fail_at(error, settings_line(settings, key), "%s must be a list", key);

    for (size_t i = 0; i < json_array_size(value); i++) {
        const char *item = yaml_item_text(settings->yaml, value, i);
        if (!item)
            return fail_at(error, yaml_item_line(settings->yaml, value, i),
                           "each item of %s must be one value", key);
        json_array_append_new(list, json_string(item));
    }
    *ret = TAKE(list);
    return 0;
}
