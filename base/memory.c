#include "base/memory.h"

#include <malloc.h>
#include <stdio.h>
#include <string.h>

static void *checked(void *memory)
{
    if (!memory) {
        fputs("lastop: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *xmalloc(size_t size)
{
    return checked(malloc(MAX(size, 1)));
}

void *xcalloc(size_t count, size_t size)
{
    return checked(calloc(MAX(count, 1), MAX(size, 1)));
}

void *xrealloc(void *memory, size_t size)
{
    return checked(realloc(memory, MAX(size, 1)));
}

void *xmemdup(const void *memory, size_t size)
{
    return memcpy(xmalloc(size), memory, size);
}

char *xstrdup(const char *text)
{
    return checked(strdup(text));
}

char *xstrndup(const char *text, size_t max)
{
    return checked(strndup(text, max));
}

char *vformat(const char *pattern, va_list arguments)
{
    char *text = NULL;
    return checked(vasprintf(&text, pattern, arguments) < 0 ? NULL : text);
}

char *format(const char *pattern, ...)
{
    return FORMAT_ARGUMENTS(pattern);
}

/* The capacity is implied: the count, rounded up to a power of two. */
void *array_make_room(void *array, size_t count, size_t size)
{
    bool full = (count & (count - 1)) == 0;
    return checked(full ? reallocarray(array, MAX(2 * count, 1), size) : array);
}

void replace_string(char **text, char *owned)
{
    free(*text);
    *text = owned;
}

/* A JSON tree is thousands of small blocks. In "fast bins" they only wait to be swept by the next
 * large allocation, which costs more than merging them at once. */
void memory_tune(void)
{
    (void)mallopt(M_MXFAST, 0);
}

void memory_trim(void)
{
    malloc_trim(0);
}
