/* Random bytes seldom get past jansson or libyaml, and give no coverage within them. So a part that
 * holds a tree is mostly changed as a tree, and written back as JSON. */

#include "base/yaml/yaml.h"
#include "test/fuzz/fuzz.h"

#define STRING_MAX 256
#define TREE_SIZE_MAX (16 * KIB)

static const char *const ODD_VALUES[] = {
    "null",
    "true",
    "false",
    "0",
    "-1",
    "1",
    "2.5",
    "1e300",
    "-1e300",
    "4294967296",
    "9223372036854775807",
    "-9223372036854775808",
    "\"\"",
    "\"a\\u0000b\"",
    "\"\\u00e9\\n\"",
    "[]",
    "{}",
    "[[]]",
    "[{}]",
    "[null]",
};

/* A value, and where it is. The root has no parent. */
typedef struct {
    json_t *value, *parent;
    const char *key;
    size_t index;
} Place;

typedef struct {
    Place *items;
    size_t count;
} Places;

static size_t draw(unsigned *seed, size_t bound)
{
    return rand_r(seed) % bound;
}

static void collect(Places *places, Place place)
{
    APPEND(places->items, places->count, place);
    const char *key;
    json_t *member;
    json_object_foreach(place.value, key, member)
        collect(places, (Place){member, place.value, key});
    for (size_t i = 0; i < json_array_size(place.value); i++)
        collect(places, (Place){json_array_get(place.value, i), place.value, .index = i});
}

/* NULL if that leaves it no UTF-8. */
static json_t *mutated_string(const char *text)
{
    char bytes[STRING_MAX] = "";
    size_t size = strnlen(text, sizeof bytes);
    memcpy(bytes, text, size);
    return json_stringn(bytes, LLVMFuzzerMutate((uint8_t *)bytes, size, sizeof bytes));
}

/* NULL removes what is there. */
static void replace(Place place, json_t *owned)
{
    if (place.key && owned)
        json_object_set_new(place.parent, place.key, owned);
    else if (place.key)
        json_object_del(place.parent, place.key);
    else if (owned)
        json_array_set_new(place.parent, place.index, owned);
    else
        json_array_remove(place.parent, place.index);
}

static void add_beside(Place place, const char *key, const json_t *value)
{
    if (place.key)
        json_object_set_new(place.parent, key, json_deep_copy(value));
    else
        json_array_insert_new(place.parent, place.index, json_deep_copy(value));
}

static void mutate_place(Place place, Place other, unsigned *seed)
{
    AUTO(json_t) *key = NULL;
    switch (draw(seed, 8)) {
    case 0:
        replace(place, NULL);
        break;
    case 1:
        replace(place, json_deep_copy(other.value));
        break;
    case 2:
        replace(place, json_loads(ODD_VALUES[draw(seed, COUNT(ODD_VALUES))],
                                  JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL));
        break;
    case 3:
        add_beside(place, text_or(other.key, ""), other.value);
        break;
    case 4:
        key = mutated_string(text_or(place.key, ""));
        add_beside(place, json_text(key), place.value);
        break;
    default:
        replace(place, json_is_number(place.value) ? json_integer((json_int_t)draw(seed, 600) - 1)
                                                   : mutated_string(json_text(place.value)));
    }
}

static json_t *tree_in(Span text)
{
    Error ignored;
    json_t *tree = json_loadb(text.data, text.size, JSON_ALLOW_NUL, NULL);
    if (tree || yaml_read_mapping(text.data, text.size, &tree, &ignored) == 0)
        return tree;
    return NULL;
}

/* A new string, or NULL if the text holds no tree. */
static char *mutated_tree(Span text, unsigned *seed)
{
    AUTO(json_t) *tree = tree_in(text);
    if (!tree || json_dumpb(tree, NULL, 0, JSON_COMPACT) > TREE_SIZE_MAX)
        return NULL;

    Places places = {0};
    collect(&places, (Place){tree});
    if (places.count > 1) {
        Place place = places.items[1 + draw(seed, places.count - 1)];
        mutate_place(place, places.items[draw(seed, places.count)], seed);
    }
    free(places.items);
    return json_dumps(tree, JSON_COMPACT);
}

static size_t splice(uint8_t *data, size_t size, size_t max, Span old, Span new)
{
    size_t start = old.data - (const char *)data, tail = size - start - old.size;
    if (start + new.size + tail > max)
        return size;
    memmove(data + start + new.size, data + start + old.size, tail);
    memcpy(data + start, new.data, new.size);
    return start + new.size + tail;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max, unsigned seed)
{
    Span parts[PARTS_MAX];
    size_t count = split_parts((Span){(const char *)data, size}, parts);
    if (count == 0 || draw(&seed, 16) == 0)
        return LLVMFuzzerMutate(data, size, max);

    Span part = parts[draw(&seed, count)];
    if (draw(&seed, 3) > 0) {
        /* A file's part starts with a line that gives its path. */
        const char *line_end = memchr(part.data, '\n', part.size);
        Span tree = part;
        if (line_end && !memchr(part.data, ':', line_end - part.data))
            tree = (Span){line_end + 1, part.data + part.size - line_end - 1};
        AUTO(char) *text = mutated_tree(tree, &seed);
        if (text)
            return splice(data, size, max, tree, span_of(text));
    }

    size_t room = part.size + STRING_MAX;
    AUTO(char) *bytes = xcalloc(room, 1);
    memcpy(bytes, part.data, part.size);
    return splice(data, size, max, part,
                  (Span){bytes, LLVMFuzzerMutate((uint8_t *)bytes, part.size, room)});
}
