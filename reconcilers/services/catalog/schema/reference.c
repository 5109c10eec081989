#include "reconcilers/services/catalog/schema/reference.h"

#include <curl/curl.h>

#include "base/text.h"

static json_t *follow_pointer(const json_t *node, const char *pointer, int64_t *steps)
{
    char *decoded = curl_easy_unescape(NULL, pointer, 0, NULL), *rest = decoded;
    strsep(&rest, "/");
    for (const char *token; node && (token = strsep(&rest, "/")); (*steps)++) {
        AUTO(char) *slashed = text_replace(token, "~1", "/");
        AUTO(char) *key = text_replace(slashed, "~0", "~");
        int64_t index = 0;
        node = json_is_array(node) && text_to_int(key, 0, INT32_MAX, &index)
                   ? json_array_get(node, index)
                   : json_object_get(node, key);
    }
    curl_free(decoded);
    return (json_t *)node;
}

/* A relative reference is taken for the last part of an id. */
static bool is_called(const json_t *node, const char *name)
{
    const char *written = text_or(json_text_at(node, "id"), json_text_at(node, "$id"));
    AUTO(char) *id = xstrndup(written, strlen(written) - ends_with(written, "#"));
    return ends_with(id, name) && (streq(id, name) || id[strlen(id) - strlen(name) - 1] == '/');
}

static json_t *find_by_id(const json_t *node, const char *name, int64_t *steps)
{
    (*steps)++;
    if (json_is_object(node) && is_called(node, name))
        return (json_t *)node;

    json_t *found = NULL;
    JSON_EACH_MEMBER(key, member, node)
        found = found ?: find_by_id(member, name, steps);
    JSON_EACH(item, node)
        found = found ?: find_by_id(item, name, steps);
    return found;
}

json_t *reference_resolve(const json_t *root, const char *reference, int64_t *steps)
{
    const char *fragment = strchrnul(reference, '#');
    if (*fragment && fragment[1] && fragment[1] != '/')
        return find_by_id(root, fragment, steps);

    AUTO(char) *document = xstrndup(reference, fragment - reference);
    const json_t *base = *document ? find_by_id(root, document, steps) : root;
    return follow_pointer(base, fragment, steps);
}
