#include "watch/kube/object.h"

#include <stdatomic.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/buf.h"
#include "base/text.h"
#include "watch/kube/resource.h"

#define LAST_APPLIED "kubectl.kubernetes.io/last-applied-configuration"

#define WINDOW_BITS 13
#define MEMORY_LEVEL 5
#define DICTIONARY_MAX (4 * KIB)
/* Objects change as they age, so the dictionary is chosen again after this many. */
#define DICTIONARY_LIFE 256

struct Dictionary {
    atomic_uint references;
    uint32_t size;
    unsigned char text[];
};

enum {
    KEY,
    UID,
    VERSION,
    FIRST_INDEX,
    STRINGS = FIRST_INDEX + INDEXES_MAX
};

struct Object {
    atomic_uint references;
    uint32_t text_size, packed_size;
    uint32_t metadata_sum;
    Dictionary *dictionary; /* NULL if the text is plain */
    char data[];            /* the text, then STRINGS strings */
};

static atomic_size_t plain_texts_size;

static char *owner_in(Span object)
{
    Span references = scan_path(object, "metadata.ownerReferences");
    AUTO(json_t) *holder = json_object();
    if (references.size > 0)
        json_put(holder, "metadata.ownerReferences",
                 json_loadb(references.data, references.size, 0, NULL));
    return xstrdup(owner_of(holder));
}

const Index BY_OWNER = {"owner", owner_in};
const Index BY_NAMESPACE = {"namespace", .path = "metadata.namespace"};

char *index_value(const Index *index, Span object)
{
    return index->path ? scan_string(scan_path(object, index->path)) : index->value_of(object);
}

static Dictionary *dictionary_new(const Buf *text)
{
    size_t size = MIN(text->size, DICTIONARY_MAX);
    Dictionary *dictionary = xmalloc(sizeof *dictionary + size);
    atomic_init(&dictionary->references, 1);
    dictionary->size = size;
    memcpy(dictionary->text, buf_text(text), size);
    return dictionary;
}

static void dictionary_unref(Dictionary *dictionary)
{
    if (dictionary && atomic_fetch_sub(&dictionary->references, 1) == 1)
        free(dictionary);
}

void packer_done(Packer *packer)
{
    dictionary_unref(TAKE(packer->dictionary));
}

/* Copies an object. Only `metadata` and its `annotations`, at levels 1 and 2, are looked into. */
static void add_stripped(Buf *out, Span object, int level)
{
    static const char *const dropped[] = {"", "managedFields", LAST_APPLIED};
    static const char *const entered[] = {"metadata", "annotations", ""};
    char separator = '{';

    for (Span key, value; scan_next(&object, &key, &value);) {
        if (key.size > 0 && span_is(key, dropped[level]))
            continue;
        buf_add_char(out, separator);
        buf_add(out, key.data - 1, key.size + 2);
        buf_add_char(out, ':');
        if (level < 2 && span_is(key, entered[level]) && *value.data == '{')
            add_stripped(out, value, level + 1);
        else
            buf_add(out, value.data, value.size);
        separator = ',';
    }
    buf_add_text(out, separator == '{' ? "{}" : "}");
}

static uint32_t sum_of(Span metadata)
{
    uLong sum = 0;
    for (Span key, value; scan_next(&metadata, &key, &value);)
        if (!span_is(key, "resourceVersion"))
            sum = crc32_z(sum, (const Bytef *)key.data, value.data + value.size - key.data);
    return sum;
}

static void add_deflated(Buf *out, const Buf *text, const Dictionary *dictionary)
{
    z_stream z = {.next_in = (const Bytef *)text->data, .avail_in = text->size};
    if (deflateInit2(&z, 1, Z_DEFLATED, -WINDOW_BITS, MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        abort();
    deflateSetDictionary(&z, dictionary->text, dictionary->size);

    for (int state = Z_OK; state == Z_OK;) {
        Bytef chunk[4 * KIB];
        z.next_out = chunk;
        z.avail_out = sizeof chunk;
        state = deflate(&z, Z_FINISH);
        buf_add(out, chunk, sizeof chunk - z.avail_out);
    }
    deflateEnd(&z);
}

/* Returns a reference to the dictionary that it used. */
static Dictionary *add_packed(Buf *out, const Buf *text, Packer *packer)
{
    if (packer->packed++ % DICTIONARY_LIFE == 0) {
        packer_done(packer);
        packer->dictionary = dictionary_new(text);
    }
    add_deflated(out, text, packer->dictionary);
    atomic_fetch_add(&packer->dictionary->references, 1);
    return packer->dictionary;
}

static bool reserve_plain(size_t size)
{
    if (atomic_fetch_add(&plain_texts_size, size) + size <= PLAIN_TEXTS_MAX)
        return true;
    atomic_fetch_sub(&plain_texts_size, size);
    return false;
}

static void add_string(Buf *out, char *owned)
{
    buf_add(out, owned, strlen(owned) + 1);
    free(owned);
}

char *object_key_in(Span text)
{
    Span metadata = scan_member(text, "metadata");
    AUTO(char) *namespace = scan_string(scan_member(metadata, "namespace"));
    AUTO(char) *name = scan_string(scan_member(metadata, "name"));
    return *namespace && *name ? format("%s/%s", namespace, name) : TAKE(name);
}

Object *object_pack(Packer *packer, Span text)
{
    AUTO(Buf) stripped = buf_make(BUF_UNLIMITED);
    add_stripped(&stripped, text, 0);
    Span whole = {stripped.data, stripped.size}, metadata = scan_member(whole, "metadata");
    AUTO(char) *key = object_key_in(whole);
    if (!*key)
        return NULL;

    AUTO(Buf) data = buf_make(BUF_UNLIMITED);
    Dictionary *dictionary = NULL;
    if (packer->is_busy && packer->is_busy(whole) && reserve_plain(whole.size))
        buf_add(&data, whole.data, whole.size);
    else
        dictionary = add_packed(&data, &stripped, packer);
    size_t packed_size = data.size;
    add_string(&data, TAKE(key));
    add_string(&data, scan_string(scan_member(metadata, "uid")));
    add_string(&data, scan_string(scan_member(metadata, "resourceVersion")));
    for (size_t i = 0; i < INDEXES_MAX; i++)
        add_string(&data,
                   packer->indexes[i] ? index_value(packer->indexes[i], whole) : xstrdup(""));

    Object *object = xmalloc(sizeof *object + data.size);
    *object = (Object){1, stripped.size, packed_size, sum_of(metadata), dictionary};
    memcpy(object->data, buf_text(&data), data.size);
    return object;
}

Object *object_ref(Object *object)
{
    if (object)
        atomic_fetch_add(&object->references, 1);
    return object;
}

void object_unref(Object *object)
{
    if (object && atomic_fetch_sub(&object->references, 1) == 1) {
        if (!object->dictionary)
            atomic_fetch_sub(&plain_texts_size, object->text_size);
        dictionary_unref(object->dictionary);
        free(object);
    }
}

static const char *string_at(const Object *object, size_t position)
{
    const char *string = object->data + object->packed_size;
    while (position-- > 0)
        string += strlen(string) + 1;
    return string;
}

const char *object_key(const Object *object)
{
    return string_at(object, KEY);
}

const char *object_uid(const Object *object)
{
    return string_at(object, UID);
}

const char *object_version(const Object *object)
{
    return string_at(object, VERSION);
}

const char *object_index_value(const Object *object, size_t position)
{
    return string_at(object, FIRST_INDEX + position);
}

bool object_same_but_status(const Object *a, const Object *b)
{
    return a && b && a->metadata_sum == b->metadata_sum;
}

char *object_text(const Object *object)
{
    char *text = xmalloc(object->text_size + 1);
    text[object->text_size] = '\0';
    if (!object->dictionary)
        return memcpy(text, object->data, object->text_size);

    z_stream z = {.next_in = (const Bytef *)object->data,
                  .avail_in = object->packed_size,
                  .next_out = (Bytef *)text,
                  .avail_out = object->text_size + 1};

    if (inflateInit2(&z, -WINDOW_BITS) != Z_OK ||
        inflateSetDictionary(&z, object->dictionary->text, object->dictionary->size) != Z_OK ||
        inflate(&z, Z_FINISH) != Z_STREAM_END)
        abort();
    inflateEnd(&z);
    return text;
}

int object_parse(const Object *object, json_t **ret, Error *error)
{
    AUTO(char) *text = object_text(object);
    if (json_check_weight(text, object->text_size, JSON_RECORD_MAX, error) < 0)
        return -1;
    return json_parse(text, object->text_size, ret, error);
}
