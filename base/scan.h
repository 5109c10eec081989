/* Reads parts of JSON text in place, without the cost of a tree.
 *
 * It does not validate. Malformed text gives empty spans, never a read out of bounds. Keys are
 * compared as written, so one with escapes is not found. */
#pragma once

#include "base/memory.h"

typedef struct {
    const char *data;
    size_t size;
} Span;

Span span_of(const char *text);
bool span_is(Span span, const char *text);

/* Takes the next member off the front of `rest`, which starts as a whole object. The key comes
 * without its quotes. */
bool scan_next(Span *rest, Span *ret_key, Span *ret_value);
/* The same for an array. */
bool scan_next_item(Span *rest, Span *ret_item);

/* An object's member, or an empty span. */
Span scan_member(Span object, const char *key);
/* The same along keys joined by dots. */
Span scan_path(Span object, const char *path);

/* A string value, decoded, as a new string. Any other value gives "". */
char *scan_string(Span value);
/* An integer value. Any other value gives 0. */
int64_t scan_int(Span value);
