#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

void fd_done(Fd *fd)
{
    if (*fd >= 0) {
        int saved = errno;
        close(*fd);
        errno = saved;
    }
    *fd = -1;
}

int fd_read(int fd, const char *path, Buf *into, Error *error)
{
    char chunk[16 * KIB];
    for (;;) {
        ssize_t size = read(fd, chunk, sizeof chunk);
        if (size == 0)
            return 0;
        if (size < 0 && errno != EINTR)
            return fail_errno(error, "cannot read %s", path);
        buf_add(into, chunk, MAX(size, 0));
        if (into->overflowed)
            return fail(error, ERROR_INVALID, "%s is larger than %zu KiB", path, into->max / KIB);
    }
}

int file_read(const char *path, Buf *into, Error *error)
{
    AUTO(Fd) fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return fail_errno(error, "cannot open %s", path);
    return fd_read(fd, path, into, error);
}

char *path_beside(const char *file, const char *path)
{
    const char *slash = strrchr(file, '/');
    if (*path == '/' || !slash)
        return xstrdup(path);
    return format("%.*s/%s", (int)(slash - file), file, path);
}

char *path_join(const char *directory, const char *name)
{
    return format("%s%s%s", directory, *directory && *name ? "/" : "", name);
}

char *path_parent(const char *path)
{
    const char *slash = strrchr(path, '/');
    return xstrndup(path, slash ? slash - path : 0);
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_below(const char *path, const char *directory)
{
    size_t length = strlen(directory);
    if (strncmp(path, directory, length) != 0)
        return NULL;
    if (length == 0 || path[length] == '\0')
        return path + length;
    return path[length] == '/' ? path + length + 1 : NULL;
}

char *path_find_upwards(const char *path, const char *name)
{
    for (AUTO(char) *at = xstrdup(path); *at; replace_string(&at, path_parent(at))) {
        AUTO(char) *wanted = path_join(at, name);
        if (access(wanted, F_OK) == 0)
            return TAKE(at);
    }
    return NULL;
}
