/* Files and paths. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* `AUTO(Fd) fd = open(…)` closes it. */
typedef int Fd;
void fd_done(Fd *fd);
DEFINE_AUTO_VALUE(Fd, fd_done)

/* Appends a file, or the rest of a descriptor, to `into`, and fails past its limit. Errors name
 * the path. */
MUST_CHECK int file_read(const char *path, Buf *into, Error *error);
MUST_CHECK int fd_read(int fd, const char *path, Buf *into, Error *error);

/* `path` as seen from the directory that holds `file`. */
char *path_beside(const char *file, const char *path);

/* Joins two parts with a slash, unless one is empty. */
NEVER_NULL char *path_join(const char *directory, const char *name);
/* All but the last component, or "". */
NEVER_NULL char *path_parent(const char *path);
const char *path_name(const char *path);
/* The rest of `path` below `directory`, "" if they are the same, or NULL. It compares text. */
const char *path_below(const char *path, const char *directory);
/* The nearest directory that holds `name`, from the absolute `path` upwards, or NULL. */
char *path_find_upwards(const char *path, const char *name);
