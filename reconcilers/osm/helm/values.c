#include "reconcilers/osm/helm/values.h"

#include "base/buf.h"
#include "base/text.h"

bool values_equal(const json_t *a, const json_t *b)
{
    if (!a || !b)
        return a == b;
    if (json_typeof(a) != json_typeof(b))
        return json_is_number(a) && json_is_number(b) &&
               json_number_value(a) == json_number_value(b);
    if (!json_is_object(a) && !json_is_array(a))
        return json_equal(a, b);

    JSON_EACH_MEMBER(key, value, a)
        if (!values_equal(value, json_object_get(b, key)))
            return false;
    for (size_t i = 0; i < json_array_size(a); i++)
        if (!values_equal(json_array_get(a, i), json_array_get(b, i)))
            return false;
    return json_object_size(a) == json_object_size(b) && json_array_size(a) == json_array_size(b);
}

static bool some_item_covers(const json_t *list, const json_t *part)
{
    JSON_EACH(item, list)
        if (values_cover(item, part))
            return true;
    return false;
}

bool values_cover(const json_t *whole, const json_t *part)
{
    if (!json_is_object(part) && !json_is_array(part))
        return !part || values_equal(whole, part);

    JSON_EACH_MEMBER(key, value, part)
        if (!values_cover(json_object_get(whole, key), value))
            return false;
    JSON_EACH(item, part)
        if (!some_item_covers(whole, item))
            return false;
    return true;
}

void values_merge(json_t *values, const json_t *over)
{
    AUTO(json_t) *copy = json_deep_copy(over);
    json_object_update_recursive(values, copy);
}

static json_t *mapping_at(json_t *parent, const char *key)
{
    if (!json_is_object(json_object_get(parent, key)))
        json_object_set_new(parent, key, json_object());
    return json_object_get(parent, key);
}

/* Moves the path's first key to `key`, and returns the rest, or NULL after the last key. */
static const char *split_path(const char *path, Buf *key)
{
    for (; *path && *path != '.'; path++)
        buf_add_char(key, *(path += starts_with(path, "\\.")));
    return *path ? path + 1 : NULL;
}

void values_put(json_t *values, const char *path, json_t *owned)
{
    AUTO(Buf) key = buf_make(BUF_UNLIMITED);
    const char *rest = split_path(path, &key);
    if (rest)
        values_put(mapping_at(values, buf_text(&key)), rest, owned);
    else
        json_object_set_new(values, buf_text(&key), owned);
}

json_t *values_get(const json_t *values, const char *path)
{
    AUTO(Buf) key = buf_make(BUF_UNLIMITED);
    const char *rest = split_path(path, &key);
    json_t *value = json_object_get(values, buf_text(&key));
    return rest ? values_get(value, rest) : value;
}

bool values_add(json_t *values, const char *path, const json_t *value)
{
    AUTO(Buf) key = buf_make(BUF_UNLIMITED);
    const char *rest = split_path(path, &key);
    json_t *own = json_object_get(values, buf_text(&key));
    if (own)
        return rest && json_is_object(own) && values_add(own, rest, value);
    values_put(values, path, json_deep_copy(value));
    return true;
}

static char *path_below(const char *parent, const char *key)
{
    AUTO(char) *escaped = text_replace(key, ".", "\\.");
    return parent ? format("%s.%s", parent, escaped) : TAKE(escaped);
}

/* Walks into mappings as long as either side has keys there and neither has anything else. */
static void add_differences(json_t *paths, const char *parent, const json_t *a, const json_t *b)
{
    AUTO(json_t) *both = json_object();
    json_object_update(both, (json_t *)a);
    json_object_update(both, (json_t *)b);

    JSON_EACH_MEMBER(key, value, both) {
        AUTO(char) *path = path_below(parent, key);
        const json_t *in_a = json_object_get(a, key), *in_b = json_object_get(b, key);
        if ((json_object_size(in_a) || json_object_size(in_b)) && (!in_a || json_is_object(in_a)) &&
            (!in_b || json_is_object(in_b)))
            add_differences(paths, path, in_a, in_b);
        else if (!values_equal(in_a, in_b))
            json_array_append_new(paths, json_string(path));
    }
}

json_t *values_paths(const json_t *values)
{
    json_t *paths = json_array();
    add_differences(paths, NULL, values, NULL);
    return paths;
}

void values_add_differences(json_t *paths, const json_t *a, const json_t *b)
{
    AUTO(json_t) *known = json_copy(paths);
    AUTO(json_t) *found = json_array();
    add_differences(found, NULL, a, b);
    JSON_EACH(path, found)
        if (!json_contains(known, json_text(path)))
            json_array_append(paths, path);
}
