#include "watch/source/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <glob.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utlist.h>

#include "base/file.h"
#include "base/text.h"
#include "base/thread.h"

#define ROOT_PREFIX "lastop-sources-"
/* What an entry is taken to cost beyond its content. */
#define ENTRY_OVERHEAD (4 * KIB)

/* Any change below a directory changes this. */
typedef struct {
    size_t entries, bytes;
    uint64_t change_times;
} Fingerprint;

typedef struct Snapshot {
    char *key, *directory;
    Fingerprint fingerprint;
    struct Snapshot *prev, *next;
} Snapshot;

struct Snapshots {
    char *parent;
    size_t max;

    Mutex mutex;
    char *root;
    Fd lock;        /* on the root, to tell other processes that it is in use */
    Snapshot *kept; /* the least recently checked first */
    size_t size;
};

DEFINE_AUTO(FTS, fts_close)
DEFINE_AUTO_VALUE(glob_t, globfree)

int snapshot_reserve(SnapshotDraft *draft, size_t entries, size_t bytes, Error *error)
{
    if (entries > SNAPSHOT_ENTRIES_MAX - draft->entries)
        return fail(error, ERROR_INVALID, "the source has more than %d files and directories",
                    SNAPSHOT_ENTRIES_MAX);
    if (bytes > SNAPSHOT_BYTES_MAX - draft->bytes)
        return fail(error, ERROR_INVALID, "the source's files are larger than %zu MiB",
                    SNAPSHOT_BYTES_MAX / MIB);
    draft->entries += entries;
    draft->bytes += bytes;
    return 0;
}

int snapshot_check_path(const char *path, Error *error)
{
    if (strlen(path) > SNAPSHOT_PATH_MAX)
        return fail(error, ERROR_INVALID, "a path is longer than %d bytes", SNAPSHOT_PATH_MAX);
    AUTO(char) *framed = format("/%s/", path);
    if (*path == '/' || strstr(framed, "/../"))
        return fail(error, ERROR_INVALID, "%s leads outside the source", path);
    return 0;
}

static FTS *walk(const char *directory)
{
    return fts_open((char *const[]){(char *)directory, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
}

static void remove_all(const char *directory)
{
    AUTO(FTS) *entries = directory ? walk(directory) : NULL;
    for (const FTSENT *entry; entries && (entry = fts_read(entries));)
        if (entry->fts_info != FTS_D)
            (void)remove(entry->fts_accpath);
}

/* It has no entries if some could not be seen. */
static Fingerprint fingerprint_of(const char *directory)
{
    Fingerprint fingerprint = {0};
    AUTO(FTS) *entries = walk(directory);
    for (const FTSENT *entry; entries && (entry = fts_read(entries));) {
        if (entry->fts_info == FTS_NS || entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
            return (Fingerprint){0};
        if (entry->fts_info == FTS_DP)
            continue;
        const struct stat *status = entry->fts_statp;
        fingerprint.entries++;
        fingerprint.bytes += ENTRY_OVERHEAD + (S_ISREG(status->st_mode) ? status->st_size : 0);
        fingerprint.change_times +=
            status->st_ctim.tv_sec * 1000000000ULL + status->st_ctim.tv_nsec;
    }
    return fingerprint;
}

static bool fingerprints_equal(Fingerprint a, Fingerprint b)
{
    return a.entries == b.entries && a.bytes == b.bytes && a.change_times == b.change_times;
}

/* Takes a list. The disk is slow, so no lock is held. */
static void discard(Snapshot *list)
{
    for (Snapshot *kept = list, *next; kept; kept = next) {
        next = kept->next;
        remove_all(kept->directory);
        free(kept->key);
        free(kept->directory);
        free(kept);
    }
}

Snapshots *snapshots_new(const char *parent, size_t max)
{
    return NEW(Snapshots, xstrdup(parent), max, .mutex = MUTEX_INIT, .lock = -1);
}

void snapshots_free(Snapshots *snapshots)
{
    if (!snapshots)
        return;
    discard(snapshots->kept);
    remove_all(snapshots->root);
    fd_done(&snapshots->lock);
    free(snapshots->root);
    free(snapshots->parent);
    free(snapshots);
}

/* Returns the descriptor that holds the lock, or -1. */
static int lock_directory(const char *path)
{
    struct stat status;
    Fd fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd >= 0 &&
        (fstat(fd, &status) < 0 || status.st_uid != geteuid() || flock(fd, LOCK_EX | LOCK_NB) < 0))
        fd_done(&fd);
    return fd;
}

static void remove_abandoned_roots(const char *parent)
{
    AUTO(char) *pattern = path_join(parent, ROOT_PREFIX "??????");
    AUTO(glob_t) found = {0};
    if (glob(pattern, 0, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        AUTO(Fd) lock = lock_directory(found.gl_pathv[i]);
        if (lock >= 0)
            remove_all(found.gl_pathv[i]);
    }
}

/* Like mkdtemp, these return NULL and set errno. */
static char *make_directory(const char *parent, const char *prefix)
{
    AUTO(char) *path = format("%s/%sXXXXXX", parent, prefix);
    return mkdtemp(path) ? TAKE(path) : NULL;
}

static char *make_in_root(Snapshots *s)
{
    LOCKED(&s->mutex);
    char *path = s->root ? make_directory(s->root, "") : NULL;
    if (path || (s->root && errno != ENOENT))
        return path;

    fd_done(&s->lock);
    remove_abandoned_roots(s->parent);
    replace_string(&s->root, make_directory(s->parent, ROOT_PREFIX));
    if (!s->root)
        return NULL;
    s->lock = lock_directory(s->root);
    return make_directory(s->root, "");
}

void snapshot_draft_done(SnapshotDraft *draft)
{
    remove_all(draft->files);
    remove_all(draft->scratch);
    replace_string(&draft->files, NULL);
    replace_string(&draft->scratch, NULL);
}

int snapshots_draft(Snapshots *snapshots, SnapshotDraft *ret, Error *error)
{
    AUTO(SnapshotDraft) draft = {make_in_root(snapshots)};
    if (!draft.files || !(draft.scratch = make_in_root(snapshots))) {
        error_set_errno(error, "cannot keep fetched sources in %s", snapshots->parent);
        error->code = ERROR_FAILED;
        return -1;
    }
    *ret = (SnapshotDraft){TAKE(draft.files), TAKE(draft.scratch)};
    return 0;
}

/* Removes it from the list, so that the caller can use it without the lock. */
static Snapshot *take_out(Snapshots *s, const char *key)
{
    LOCKED(&s->mutex);
    Snapshot *kept = s->kept;
    while (kept && !streq(kept->key, key))
        kept = kept->next;
    if (kept) {
        DL_DELETE(s->kept, kept);
        kept->next = NULL;
        s->size -= kept->fingerprint.bytes;
    }
    return kept;
}

/* Adds it to the list, and returns a list of those that were evicted to make room. */
static Snapshot *put_in(Snapshots *s, Snapshot *kept)
{
    LOCKED(&s->mutex);
    Snapshot *evicted = NULL;
    s->size += kept->fingerprint.bytes;
    while (s->size > s->max && s->kept) {
        Snapshot *oldest = s->kept;
        DL_DELETE(s->kept, oldest);
        s->size -= oldest->fingerprint.bytes;
        LL_PREPEND(evicted, oldest);
    }
    DL_APPEND(s->kept, kept);
    return evicted;
}

int snapshots_keep(Snapshots *snapshots, const char *key, SnapshotDraft *draft, Error *error)
{
    /* Files that vanished as they were written must not be taken for files that left the source. */
    Fingerprint fingerprint = fingerprint_of(draft->files);
    if (fingerprint.entries != draft->entries + 1)
        return fail(error, ERROR_FAILED, "some fetched files have vanished from %s",
                    snapshots->parent);

    snapshots_drop(snapshots, key);
    discard(put_in(snapshots, NEW(Snapshot, xstrdup(key), TAKE(draft->files), fingerprint)));
    return 0;
}

bool snapshots_check(Snapshots *snapshots, const char *key)
{
    Snapshot *kept = take_out(snapshots, key);
    bool intact = kept && fingerprints_equal(kept->fingerprint, fingerprint_of(kept->directory));
    discard(intact ? put_in(snapshots, kept) : kept);
    return intact;
}

void snapshots_drop(Snapshots *snapshots, const char *key)
{
    discard(take_out(snapshots, key));
}
