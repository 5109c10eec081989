/* Conveniences on jansson's trees. A path is keys joined by dots: "status.lastOperation.id".
 * Readers accept NULL, and take a value of the wrong type for an absent one. */
#pragma once

#include <jansson.h>

#include "base/clock.h"
#include "base/error.h"

DEFINE_AUTO(json_t, json_decref)

/* These declare `item`, or `key` and `value`, and walk an array or an object with them. */
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name to declare
#define JSON_EACH(item, array)                                                                     \
    for (json_t *item##_all = (json_t *)(array), *item = NULL; item##_all; item##_all = NULL)      \
        for (size_t item##_at = 0; (item = json_array_get(item##_all, item##_at)); item##_at++)
#define JSON_EACH_MEMBER(key, value, object)                                                       \
    for (json_t *value##_all = (json_t *)(object), *value = NULL; value##_all; value##_all = NULL) \
        for (const char *key = json_object_iter_key(json_object_iter(value##_all));                \
             key && (value = json_object_iter_value(json_object_key_to_iter(key)));                \
             key = json_object_iter_key(                                                           \
                 json_object_iter_next(value##_all, json_object_key_to_iter(key))))
// NOLINTEND(bugprone-macro-parentheses)

/* A tree can take 75 times the memory of its text, so that is estimated before parsing. */
#define JSON_TREE_MAX (64 * MIB)
/* For what many threads read at once: an object of Kubernetes, or a record of OSM. */
#define JSON_RECORD_MAX (16 * MIB)

/* About how much memory the tree of this text would take. */
size_t json_weight(const char *text, size_t size);
MUST_CHECK int json_check_weight(const char *text, size_t size, size_t max, Error *error);

/* Like json_loadb, but NULL past JSON_TREE_MAX. */
json_t *json_read(const char *text, size_t size, size_t flags);
/* The error gives the line, and never quotes the text, which may be secret. */
MUST_CHECK int json_parse(const char *text, size_t size, json_t **ret, Error *error);
/* Compact, with sorted keys, so equal trees print alike. */
NEVER_NULL char *json_print(const json_t *json);

/* A tree holds only 64-bit integers and doubles. To pass any other number on unchanged, it is kept
 * as the object {JSON_EXACT_KEY: "<its digits>"}, which json_print and json_parse leave as it is.
 */
#define JSON_EXACT_KEY "lastop.dev/number"

/* Like json_read, but each number other than a 64-bit integer becomes such an object. */
json_t *json_read_exact(const char *text, size_t size, size_t flags);
bool json_is_exact_number(const json_t *json);
/* Like json_print, but those objects are numbers again. */
NEVER_NULL char *json_print_exact(const json_t *json);
/* The same in ASCII, with spaces and glob characters escaped, so that it survives an unquoted
 * `echo`. */
NEVER_NULL char *json_print_word(const json_t *json);

json_t *json_at(const json_t *json, const char *path);
/* "", 0 and false stand for absent. */
NEVER_NULL const char *json_text_at(const json_t *json, const char *path);
int64_t json_int_at(const json_t *json, const char *path);
bool json_bool_at(const json_t *json, const char *path);

/* A time in RFC 3339, by clock_wall. */
static inline Usec json_time_at(const json_t *json, const char *path, Usec fallback)
{
    (void)time_parse(json_text_at(json, path), &fallback);
    return fallback;
}

/* The string itself, or "". */
NEVER_NULL const char *json_text(const json_t *json);

/* Stores `owned` at `path`, making the objects on the way. NULL removes what is there. */
void json_put(json_t *json, const char *path, json_t *owned);
/* Stores a string; NULL or "" removes what is there. */
void json_put_text(json_t *json, const char *path, const char *text);
/* The array or object at `path`. If there is none, an empty one is stored there first. */
json_t *json_ensure_array(json_t *json, const char *path);
json_t *json_ensure_object(json_t *json, const char *path);

/* A string made by text_clean, for text that may not be valid UTF-8. */
json_t *json_clean_string(const char *text, size_t max);

/* The first member of an array whose string at `path` is `wanted`, or NULL. */
json_t *json_find(const json_t *array, const char *path, const char *wanted);
bool json_contains(const json_t *array, const char *text);
/* The strings of an array, or those at `path` in its members, as "a, b" in at most `max` bytes. */
char *json_join(const json_t *array, const char *path, size_t max);

/* A new array of the members, in the order of what they have at `path`, or with NULL of what they
 * are. Those that compare equal keep their order. */
json_t *json_sorted(const json_t *array, const char *path,
                    int (*compare)(const json_t *a, const json_t *b));
int json_compare_texts(const json_t *a, const json_t *b);

/* For an object that serves as a set. Returns false if it has the key already. */
bool json_set_add(json_t *set, const char *key);
