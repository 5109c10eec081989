/* Allocation and ownership.
 *
 * Running out of memory ends the process: all state is in Kubernetes, so a restart loses nothing,
 * and whatever a user can grow has a limit of its own.
 *
 * Throughout the code, `x_free` destroys and accepts NULL, `x_done` releases only the contents, a
 * `ret` parameter belongs to the caller and is untouched on failure, and a const result is
 * borrowed from the argument it came from. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

#define MUST_CHECK __attribute__((warn_unused_result))
#define UNUSED __attribute__((unused))
#define PRINTF(string, first) __attribute__((format(printf, string, first)))
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

#ifndef MIN
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif

/* `AUTO(char) *name = …` releases a local when its scope ends, on every path. */
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define AUTO(Type) __attribute__((cleanup(auto_##Type))) Type
#define DEFINE_AUTO(Type, release)                                                                 \
    static inline void auto_##Type(Type **pointer)                                                 \
    {                                                                                              \
        if (*pointer)                                                                              \
            release(*pointer);                                                                     \
    }
#define DEFINE_AUTO_VALUE(Type, done)                                                              \
    static inline void auto_##Type(Type *value)                                                    \
    {                                                                                              \
        done(value);                                                                               \
    }
// NOLINTEND(bugprone-macro-parentheses)

/* Moves a pointer out of its variable. */
#define TAKE(pointer)                                                                              \
    ({                                                                                             \
        __auto_type taken_ = (pointer);                                                            \
        (pointer) = NULL;                                                                          \
        taken_;                                                                                    \
    })

/* `NEW(Point, .x = 1)` allocates and initialises; unnamed fields are zero. */
#define NEW(Type, ...) ((Type *)xmemdup(&(Type){__VA_ARGS__}, sizeof(Type)))

/* Adds an element to an array that only this macro has grown. */
#define APPEND(array, count, ...)                                                                  \
    do {                                                                                           \
        (array) = array_make_room((array), (count), sizeof(*(array)));                             \
        (array)[(count)] = (__VA_ARGS__);                                                          \
        (count)++;                                                                                 \
    } while (0)

/* Declares `item`, a pointer to each element in turn. The array may be NULL, and must not grow. */
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name to declare
#define ARRAY_EACH(item, array, count)                                                             \
    for (__auto_type item = (array); item && item < (array) + (count); item++)
// NOLINTEND(bugprone-macro-parentheses)

/* In a function like printf: `pattern` with the arguments that follow it, as a new string. */
#define FORMAT_ARGUMENTS(pattern)                                                                  \
    ({                                                                                             \
        va_list arguments_;                                                                        \
        va_start(arguments_, pattern);                                                             \
        char *text_ = vformat(pattern, arguments_);                                                \
        va_end(arguments_);                                                                        \
        text_;                                                                                     \
    })

#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

NEVER_NULL void *xmalloc(size_t size);
NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xrealloc(void *memory, size_t size);
NEVER_NULL void *xmemdup(const void *memory, size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL char *xstrndup(const char *text, size_t max);
NEVER_NULL char *format(const char *pattern, ...) PRINTF(1, 2);
NEVER_NULL char *vformat(const char *pattern, va_list arguments) PRINTF(1, 0);
NEVER_NULL void *array_make_room(void *array, size_t count, size_t size);

/* Frees what `*text` held and stores `owned` there. */
void replace_string(char **text, char *owned);

/* Call it before any thread starts. */
void memory_tune(void);
/* Gives back to the system the pages that a burst of work has left free. */
void memory_trim(void);

DEFINE_AUTO(char, free)
