/* A cached object: immutable, reference-counted and small.
 *
 * It holds JSON text, less managedFields and kubectl's last-applied annotation, deflated against a
 * dictionary. Objects of one kind resemble each other, so the dictionary is simply one of them.
 * One that is about to change again is left plain, while such texts fit into PLAIN_TEXTS_MAX. */
#pragma once

#include "base/json.h"
#include "base/scan.h"

typedef struct Object Object;
typedef struct Dictionary Dictionary;

#define INDEXES_MAX 7
#define PLAIN_TEXTS_MAX (2 * MIB) /* in the whole process */

/* A way to look objects up other than by name. */
typedef struct {
    const char *name;
    /* Returns a new string; "" keeps the object out of the index. */
    char *(*value_of)(Span object);
    const char *path; /* in place of that: the value is the string there */
} Index;

char *index_value(const Index *index, Span object);

/* By the UID of the controlling owner, and by namespace. */
extern const Index BY_OWNER, BY_NAMESPACE;

/* Turns text into Objects. Not thread-safe. */
typedef struct {
    const Index *indexes[INDEXES_MAX];
    bool (*is_busy)(Span object); /* whether it will soon change; may be NULL */
    Dictionary *dictionary;
    size_t packed;
} Packer;

void packer_done(Packer *packer);

/* Returns NULL if `text` has no name. */
Object *object_pack(Packer *packer, Span text);

Object *object_ref(Object *object);
void object_unref(Object *object);
DEFINE_AUTO(Object, object_unref)

/* "namespace/name" of JSON text, as a new string. */
char *object_key_in(Span text);

const char *object_key(const Object *object);
const char *object_uid(const Object *object);
const char *object_version(const Object *object);
const char *object_index_value(const Object *object, size_t position);

/* Whether all of metadata but resourceVersion is the same, and so, by generation, the spec. */
bool object_same_but_status(const Object *a, const Object *b);

/* A new string. Objects of built-in kinds may lack apiVersion and kind. */
char *object_text(const Object *object);
MUST_CHECK int object_parse(const Object *object, json_t **ret, Error *error);
