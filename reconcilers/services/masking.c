#include "reconcilers/services/masking.h"

#include <strings.h>

#include "base/text.h"
#include "reconcilers/services/catalog/sensitive.h"

static bool is_public(const char *key)
{
    static const char *const words[] = {"database", "host",     "hostname", "name",
                                        "port",     "provider", "type"};
    const char *last = key + strlen(key);
    while (last > key && !strchr("_-.", last[-1]))
        last--;
    for (size_t i = 0; i < COUNT(words); i++)
        if (strcasecmp(last, words[i]) == 0)
            return true;
    return false;
}

/* Such as "https://sso.example:8443/": no user, path or query, where a secret could be. */
static bool is_web_address(const char *text)
{
    if (!starts_with(text, "https://") && !starts_with(text, "http://"))
        return false;
    const char *host = strstr(text, "//") + 2, *rest = host + strcspn(host, "/@?#; \n");
    return streq(rest, "") || streq(rest, "/");
}

void secrets_add_sensitive(json_t *secrets, const json_t *value)
{
    AUTO(json_t) *found = json_array();
    sensitive_find(found, NULL, value);
    secrets_add(secrets, found);
}

void secrets_add_credentials(json_t *secrets, const json_t *credentials)
{
    JSON_EACH_MEMBER(key, value, credentials)
        if (json_is_object(value) || json_is_array(value) ||
            (!is_public(key) && !is_web_address(json_text(value))))
            secrets_add(secrets, value);
    secrets_add_sensitive(secrets, credentials);
}

void secrets_add_resolved(json_t *secrets, const json_t *resolved)
{
    secrets_add(secrets, json_at(resolved, "secrets"));
    secrets_add(secrets, json_at(resolved, "fixed"));
    secrets_add_sensitive(secrets, json_at(resolved, "fixed"));
    secrets_add_sensitive(secrets, json_at(resolved, "state"));
    secrets_add_credentials(secrets, json_at(resolved, "credentials"));
}

static json_t *masked_tail(const char *text, const json_t *secrets)
{
    AUTO(char) *masked = text_trim(redact(text, secrets));
    const char *tail = masked + strlen(masked) - MIN(strlen(masked), EVIDENCE_MAX);
    if (tail > masked && strchr(tail, '\n'))
        tail = strchr(tail, '\n') + 1;
    return *tail ? json_clean_string(tail, 2 * EVIDENCE_MAX) : NULL;
}

json_t *redact_evidence(const json_t *evidence, const json_t *secrets)
{
    json_t *copy = json_object();
    JSON_EACH_MEMBER(key, value, evidence)
        json_put(copy, key,
                 json_is_string(value) ? masked_tail(json_text(value), secrets)
                                       : json_incref(value));
    return copy;
}
