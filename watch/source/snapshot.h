/* The disk cache of fetched sources: for each key, the files of one revision.
 *
 * Any part of it may vanish at any time, so check a snapshot after reading it.
 * Thread-safe, with one thread at a time for each key. */
#pragma once

#include "base/error.h"

/* Of one source. */
#define SNAPSHOT_DOWNLOAD_MAX (256 * MIB)
#define SNAPSHOT_BYTES_MAX (1024 * MIB)
#define SNAPSHOT_ENTRIES_MAX 100000
#define SNAPSHOT_PATH_MAX 1024

typedef struct Snapshots Snapshots;

/* Keeps a directory in `parent`, from the first draft on, and then also removes those that dead
 * processes left there. Past `max` bytes, the snapshots that were checked least recently go. */
Snapshots *snapshots_new(const char *parent, size_t max);
void snapshots_free(Snapshots *snapshots);
DEFINE_AUTO(Snapshots, snapshots_free)

/* A snapshot in the making. Whatever was not kept is removed with it. */
typedef struct {
    char *files, *scratch; /* two directories that start empty */
    size_t entries, bytes; /* reserved so far */
} SnapshotDraft;

void snapshot_draft_done(SnapshotDraft *draft);
DEFINE_AUTO_VALUE(SnapshotDraft, snapshot_draft_done)

MUST_CHECK int snapshots_draft(Snapshots *snapshots, SnapshotDraft *ret, Error *error);

/* Call before writing to `files`; it fails past the limits. Each file, link and directory is an
 * entry, and must be reserved exactly once. */
MUST_CHECK int snapshot_reserve(SnapshotDraft *draft, size_t entries, size_t bytes, Error *error);
/* Fails unless the path is relative, short enough, and free of "..". */
MUST_CHECK int snapshot_check_path(const char *path, Error *error);

/* Makes the draft's `files`, where they are, the key's snapshot. */
MUST_CHECK int snapshots_keep(Snapshots *snapshots, const char *key, SnapshotDraft *draft,
                              Error *error);

/* Whether the key has a snapshot that is just as it was kept. One that is not is dropped. */
bool snapshots_check(Snapshots *snapshots, const char *key);

void snapshots_drop(Snapshots *snapshots, const char *key);
