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

static json_t *entry_for(json_t *credential)
{
    AUTO(char) *text = json_is_string(credential) ? NULL : json_print_exact(credential);
    return text ? json_string(text) : json_incref(credential);
}

static void put_unless_there(json_t *entries, const char *key, const char *value)
{
    if (*value && !json_object_get(entries, key))
        json_object_set_new(entries, key, json_string(value));
}

json_t *binding_entries(const json_t *spec, const json_t *resolved)
{
    json_t *entries = json_object();
    put_unless_there(entries, "type", json_text_at(spec, "type"));
    put_unless_there(entries, "provider", json_text_at(spec, "provider"));

    /* A mended key never displaces one that was given so. */
    json_t *credentials = json_at(resolved, "credentials");
    JSON_EACH_MEMBER(name, value, credentials) {
        AUTO(char) *key = valid_key(name);
        if (!json_object_get(entries, key) &&
            (streq(key, name) || !json_object_get(credentials, key)))
            json_object_set_new(entries, key, entry_for(value));
    }

    for (size_t i = 0; i < COUNT(aliases); i++) {
        json_t *aliased = json_object_get(entries, aliases[i][0]);
        if (json_string_length(aliased) > 0 && !json_object_get(entries, aliases[i][1]))
            json_object_set(entries, aliases[i][1], aliased);
    }
    put_unless_there(entries, "type", text_or(json_text_at(resolved, "serviceName"), "service"));
    put_unless_there(entries, "provider", "lastop");
    return entries;
}

int binding_entries_check(const json_t *resolved, Error *error)
{
    AUTO(json_t) *names_by_key = json_object();
    json_t *credentials = json_at(resolved, "credentials");
    JSON_EACH_MEMBER(name, value, credentials) {
        AUTO(char) *key = valid_key(name);
        const char *other = json_string_value(json_object_get(names_by_key, key));
        if (other && !json_equal(value, json_object_get(credentials, other)))
            return fail(error, ERROR_INVALID,
                        "the credentials \"%.260s\" and \"%.260s\" both need the Secret's key %s",
                        other, name, key);
        json_object_set_new(names_by_key, key, json_string(name));
    }
    return 0;
}
