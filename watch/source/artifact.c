/* libarchive only reads here: its own extraction changes the umask and the working directory, which
 * all threads share. */

#include "watch/source/artifact.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/file.h"
#include "base/http/url.h"
#include "base/text.h"

#define DOWNLOAD_TIMEOUT (2 * MINUTES)
#define CHUNK (64 * KIB)
#define SHA256_PREFIX "sha256:"

typedef struct archive Reader;
typedef struct archive_entry Entry;
DEFINE_AUTO(Reader, archive_read_free)

typedef struct {
    Reader *reader;
    SnapshotDraft *draft;
    Error *error;
} Unpacking;

static int write_all(int fd, const char *bytes, size_t size)
{
    for (ssize_t written; size > 0; bytes += written, size -= written)
        if ((written = write(fd, bytes, size)) < 0)
            return -1;
    return 0;
}

static int malformed(const Unpacking *u)
{
    return fail(u->error, ERROR_INVALID, "the artifact is not a whole tar.gz archive: %s",
                text_or(archive_error_string(u->reader), "it ends early"));
}

/* Tells the archive's faults from the disk's. */
static int cannot_create(const Unpacking *u, const char *path)
{
    if (errno == EEXIST)
        return fail(u->error, ERROR_INVALID, "the artifact holds %s twice", path);
    if (errno == ENOTDIR || errno == ELOOP)
        return fail(u->error, ERROR_INVALID, "the artifact puts %s below a link or a file", path);
    if (errno == ENAMETOOLONG)
        return fail(u->error, ERROR_INVALID, "the artifact has too long a name in %s", path);
    return fail_errno(u->error, "cannot write %s", path);
}

/* Opens a directory on the way to `path`, and makes what is missing of it. */
static int enter(const Unpacking *u, const char *directory, const char *path, Fd *at)
{
    const int flags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    AUTO(char) *names = xstrdup(directory);
    *at = open(u->draft->files, flags);

    for (char *rest = names, *name; *at >= 0 && (name = strsep(&rest, "/"));) {
        AUTO(Fd) parent = *at;
        *at = -1;
        name = *name ? name : (char *)".";
        if (mkdirat(parent, name, 0700) == 0) {
            if (snapshot_reserve(u->draft, 1, 0, u->error) < 0)
                return -1;
        } else if (errno != EEXIST) {
            break;
        }
        *at = openat(parent, name, flags);
    }
    return *at < 0 ? cannot_create(u, path) : 0;
}

static int unpack_file(const Unpacking *u, Entry *entry, int parent, const char *path)
{
    mode_t mode = archive_entry_perm(entry) & S_IXUSR ? 0700 : 0600;
    AUTO(Fd) fd = openat(parent, path_name(path), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0)
        return cannot_create(u, path);

    char chunk[CHUNK];
    for (la_ssize_t size; (size = archive_read_data(u->reader, chunk, sizeof chunk));) {
        if (size < 0)
            return malformed(u);
        if (write_all(fd, chunk, size) < 0)
            return cannot_create(u, path);
    }
    return 0;
}

static int unpack_entry(const Unpacking *u, Entry *entry)
{
    const char *path = text_or(archive_entry_pathname(entry), ".");
    const char *target = archive_entry_symlink(entry);
    mode_t type = archive_entry_hardlink(entry) ? 0 : archive_entry_filetype(entry);
    if (snapshot_check_path(path, u->error) < 0 ||
        snapshot_reserve(u->draft, type != AE_IFDIR, archive_entry_size(entry), u->error) < 0)
        return -1;

    AUTO(Fd) parent = -1;
    AUTO(char) *directory = type == AE_IFDIR ? xstrdup(path) : path_parent(path);
    if (enter(u, directory, path, &parent) < 0)
        return -1;
    if (type == AE_IFDIR)
        return 0;
    if (type == AE_IFREG)
        return unpack_file(u, entry, parent, path);
    if (type == AE_IFLNK && !is_empty(target))
        return symlinkat(target, parent, path_name(path)) < 0 ? cannot_create(u, path) : 0;
    return fail(u->error, ERROR_INVALID, "%s is not a file, a directory or a symbolic link", path);
}

int artifact_unpack(int fd, const Stop *stop, SnapshotDraft *draft, Error *error)
{
    AUTO(Reader) *reader = archive_read_new();
    Unpacking u = {reader, draft, error};
    archive_read_support_filter_gzip(reader);
    archive_read_support_format_tar(reader);
    if (lseek(fd, 0, SEEK_SET) < 0 || archive_read_open_fd(reader, fd, CHUNK) != ARCHIVE_OK)
        return malformed(&u);

    Entry *entry;
    for (int result; (result = archive_read_next_header(reader, &entry)) != ARCHIVE_EOF;) {
        if (stop_requested(stop))
            return fail(error, ERROR_CANCELLED, "stopped while unpacking the artifact");
        /* The warning is for a name that is not UTF-8, which is kept as it is. */
        if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
            return malformed(&u);
        /* A directory can be named again and again without making anything. */
        if (archive_file_count(reader) > 2 * SNAPSHOT_ENTRIES_MAX)
            return snapshot_reserve(draft, SIZE_MAX, 0, error);
        if (unpack_entry(&u, entry) < 0)
            return -1;
    }
    return 0;
}

typedef struct {
    int fd;
    Hasher *hasher;
    size_t size;
    Error failure;
} Download;

static bool receive(void *data, const char *bytes, size_t size)
{
    Download *d = data;
    hasher_add(d->hasher, bytes, size);
    d->size += size;
    if (d->size > SNAPSHOT_DOWNLOAD_MAX)
        error_set(&d->failure, ERROR_INVALID, "the artifact is larger than %zu MiB",
                  SNAPSHOT_DOWNLOAD_MAX / MIB);
    else if (write_all(d->fd, bytes, size) < 0)
        error_set_errno(&d->failure, "cannot store the artifact");
    return !d->failure.code;
}

static int download(Http *http, const char *url, const char *digest, int fd, Error *error)
{
    AUTO(Url) server = {0};
    if (url_parse(url, &server, error) < 0)
        return -1;

    AUTO(Hasher) *hasher = hasher_new(DIGEST_SHA256);
    AUTO(HttpReply) reply = {0};
    Download d = {fd, hasher};
    HttpRequest request = {
        .url = url,
        .peer = server.authority,
        .timeout = DOWNLOAD_TIMEOUT,
        .sink = receive,
        .sink_data = &d,
    };
    if (http_perform(http, &request, &reply, error) < 0)
        return fail_within(error, "cannot download the artifact");
    if (d.failure.code)
        return fail(error, d.failure.code, "%s", d.failure.message);
    if (!http_succeeded(&reply))
        return fail(error, ERROR_FAILED, "the artifact's server answered %d", reply.status);
    if (!streq(hasher_finish(hasher).hex, digest + strlen(SHA256_PREFIX)))
        return fail(error, ERROR_FAILED, "the artifact does not have the digest %s", digest);
    return 0;
}

int artifact_fetch(Http *http, const char *url, const char *digest, SnapshotDraft *draft,
                   Error *error)
{
    if (!starts_with(digest, SHA256_PREFIX))
        return fail(error, ERROR_INVALID, "the artifact's digest '%s' is not a SHA-256", digest);

    AUTO(char) *path = path_join(draft->scratch, "artifact");
    AUTO(Fd) fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return fail_errno(error, "cannot store the artifact");
    if (download(http, url, digest, fd, error) < 0)
        return -1;
    return artifact_unpack(fd, http_stop(http), draft, error);
}
