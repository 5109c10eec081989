/* The files of assets/, which embed.sh compiles into the binary. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *path; /* below assets/ */
    const char *etag;
    const unsigned char *bytes;
    size_t size;
} Asset;

/* Ends with {0}. */
extern const Asset CONSOLE_ASSETS[];
