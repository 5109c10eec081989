#include "reconcilers/osm/values.h"

#include "base/buf.h"
#include "base/text.h"
#include "base/yaml.h"

#define YAML_MARK "!!yaml "
#define KEYS_SHOWN_MAX 200

bool values_equal(const json_t *a, const json_t *b)
{
    if (!a || !b)
        return a == b;
    if (json_typeof(a) != json_typeof(b))
        return json_is_number(a) && json_is_number(b) &&
               json_number_value(a) == json_number_value(b);
    if (!json_is_object(a) && !json_is_array(a))
        return json_equal(a, b);

    const char *key;
    json_t *value;
    json_object_foreach((json_t *)a, key, value)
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

    const char *key;
    json_t *value;
    json_object_foreach((json_t *)part, key, value)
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

void values_put(json_t *values, const char *path, json_t *owned)
{
    AUTO(Buf) key = buf_make(BUF_UNLIMITED);
    for (; *path && *path != '.'; path++)
        buf_add_char(&key, *(path += starts_with(path, "\\.")));
    if (*path)
        values_put(mapping_at(values, buf_text(&key)), path + 1, owned);
    else
        json_object_set_new(values, buf_text(&key), owned);
}

static json_t *decode_value(const json_t *stored)
{
    Error ignored;
    AUTO(Yaml) *yaml = NULL;
    const char *text = json_text(stored);
    if (starts_with(text, YAML_MARK) &&
        yaml_parse(text + strlen(YAML_MARK), strlen(text) - strlen(YAML_MARK), YAML_PYTHON, &yaml,
                   &ignored) == 0)
        stored = json_array_get(yaml->documents, 0) ?: stored;
    return json_deep_copy(stored);
}

json_t *values_decode(const json_t *stored)
{
    AUTO(json_t) *parsed = json_read(json_text(stored), json_string_length(stored), 0);
    json_t *values = json_object(), *value;
    const char *key;
    json_object_foreach(parsed ?: (json_t *)stored, key, value)
        json_object_set_new(values, key, decode_value(value));
    return values;
}

void values_keep(json_t *wanted, const json_t *applied, const char *prefix, const json_t *only,
                 json_t *kept)
{
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)applied, key, value) {
        AUTO(char) *escaped = text_replace(key, ".", "\\.");
        AUTO(char) *path = format("%s%s", prefix, escaped);
        json_t *own = json_object_get(wanted, key);

        if (json_object_size(value) && (!own || json_is_object(own))) {
            AUTO(char) *inner_prefix = format("%s.", path);
            AUTO(json_t) *inner = own ? json_incref(own) : json_object();
            values_keep(inner, value, inner_prefix, only, kept);
            if (json_object_size(inner))
                json_object_set(wanted, key, inner);
        } else if (!own && (!only || json_contains(only, path))) {
            json_object_set_new(wanted, key, json_deep_copy(value));
            json_array_append_new(kept, json_string(path));
        }
    }
}

char *values_changed_keys(const json_t *a, const json_t *b)
{
    AUTO(json_t) *both = json_copy((json_t *)a);
    AUTO(Buf) keys = buf_make(BUF_UNLIMITED);
    json_object_update(both, (json_t *)b);

    const char *key;
    json_t *value;
    json_object_foreach(both, key, value)
        if (!values_equal(json_object_get(a, key), json_object_get(b, key)))
            buf_add_item(&keys, key);
    return text_clean(buf_text(&keys), KEYS_SHOWN_MAX);
}

char *values_join(const json_t *array, const char *path, size_t max)
{
    AUTO(Buf) joined = buf_make(BUF_UNLIMITED);
    JSON_EACH(item, array)
        buf_add_item(&joined, json_text_at(item, path));
    return text_clean(buf_text(&joined), max);
}
