#include "reconcilers/services/binding/entries.h"

#include <ctype.h>

#include "base/text.h"

#define KEY_MAX 253

/* What published bundles call the entries that have a fixed meaning. */
static const char *const aliases[][2] = {
    {"DB_HOST", "host"},         {"DB_PORT", "port"},     {"DB_USER", "username"},
    {"DB_PASSWORD", "password"}, {"DB_NAME", "database"}, {"DB_TYPE", "type"},
};

/* A key becomes a file's name. */
static char *valid_key(const char *name)
{
    char *key = xstrndup(text_or(name, "_"), KEY_MAX);
    for (char *at = key; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("-_.", *at))
            *at = '_';
    if (streq(key, ".") || starts_with(key, ".."))
        key[0] = '_';
    return key;
}

static void put_unless_there(json_t *entries, const char *key, const char *value)
{
    if (*value && !json_object_get(entries, key))
        json_object_set_new(entries, key, json_string(value));
}

json_t *binding_entries(const json_t *spec, const json_t *terms)
{
    json_t *entries = json_object(), *value;
    put_unless_there(entries, "type", json_text_at(spec, "type"));
    put_unless_there(entries, "provider", json_text_at(spec, "provider"));

    /* A mended key never displaces one that was given so. */
    const char *name;
    json_t *credentials = json_at(terms, "credentials");
    json_object_foreach(credentials, name, value) {
        AUTO(char) *key = valid_key(name);
        AUTO(char) *text = json_is_string(value) ? xstrdup(json_text(value)) : json_print(value);
        if (!json_object_get(entries, key) &&
            (streq(key, name) || !json_object_get(credentials, key)))
            json_object_set_new(entries, key, json_string(text));
    }

    for (size_t i = 0; i < COUNT(aliases); i++)
        put_unless_there(entries, aliases[i][1], json_text_at(entries, aliases[i][0]));
    put_unless_there(entries, "type", text_or(json_text_at(terms, "serviceName"), "service"));
    put_unless_there(entries, "provider", "lastop");
    return entries;
}
