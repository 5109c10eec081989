/* The disk cache, and unpacking artifacts into it. */

#include <archive.h>
#include <archive_entry.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "test/unit/unit.h"
#include "watch/source/artifact.h"

typedef struct {
    const char *path;
    mode_t mode;      /* 0 for a hard link */
    const char *text; /* or a link's target */
    int64_t size;     /* to claim in place of the text's */
} Member;

typedef struct {
    char *parent;
    Snapshots *snapshots;
} Disk;

static Disk disk_make(size_t max)
{
    char *parent = path_join(text_or(getenv("TMPDIR"), "/tmp"), "test-snapshot-XXXXXX");
    assert_non_null(mkdtemp(parent));
    return (Disk){parent, snapshots_new(parent, max)};
}

/* Also shows that nothing was left behind, or written elsewhere in the parent. */
static void disk_done(Disk *disk)
{
    snapshots_free(disk->snapshots);
    assert_int_equal(rmdir(disk->parent), 0);
    free(disk->parent);
}
DEFINE_AUTO_VALUE(Disk, disk_done)

static void add_member(struct archive *writer, const Member *member)
{
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, member->path);
    archive_entry_set_mode(entry, member->mode ?: S_IFREG);
    if (S_ISREG(member->mode))
        archive_entry_set_size(entry, member->size ?: (int64_t)strlen(member->text));
    else
        (member->mode ? archive_entry_set_symlink : archive_entry_set_hardlink)(entry,
                                                                                member->text);
    if (member->size)
        archive_entry_sparse_add_entry(entry, 0, 1);

    assert_int_equal(archive_write_header(writer, entry), ARCHIVE_OK);
    if (S_ISREG(member->mode))
        archive_write_data(writer, member->text, strlen(member->text));
    archive_entry_free(entry);
}

/* `members` ends with {0}. */
static int unpack(const Member *members, SnapshotDraft *draft, Error *error)
{
    AUTO(Fd) fd = memfd_create("artifact", MFD_CLOEXEC);
    struct archive *writer = archive_write_new();
    archive_write_add_filter_gzip(writer);
    archive_write_set_format_pax(writer);
    archive_write_open_fd(writer, fd);
    for (; members->path; members++)
        add_member(writer, members);
    archive_write_free(writer);
    return artifact_unpack(fd, NULL, draft, error);
}

static void assert_refused(const Member *members, size_t entries_before, const char *words)
{
    AUTO(Disk) disk = disk_make(MIB);
    AUTO(SnapshotDraft) draft = {0};
    Error error;
    assert_int_equal(snapshots_draft(disk.snapshots, &draft, &error), 0);
    draft.entries = entries_before;
    assert_int_equal(unpack(members, &draft, &error), -1);
    assert_contains(error.message, words);
    assert_int_equal(error.code, ERROR_INVALID);
}
#define MEMBERS(...) ((const Member[]){__VA_ARGS__, {0}})

/* Returns the snapshot's directory. */
static char *keep(Disk *disk, const char *key, const Member *members)
{
    AUTO(SnapshotDraft) draft = {0};
    Error error;
    assert_int_equal(snapshots_draft(disk->snapshots, &draft, &error), 0);
    assert_int_equal(unpack(members, &draft, &error), 0);
    char *directory = xstrdup(draft.files);
    assert_int_equal(snapshots_keep(disk->snapshots, key, &draft, &error), 0);
    return directory;
}

static const Member ONE_FILE[] = {{"a/file", S_IFREG, "text"}, {0}};

TEST(files_directories_and_links_are_unpacked)
{
    AUTO(Disk) disk = disk_make(MIB);
    AUTO(char) *top = keep(&disk, "key",
                           MEMBERS({"./", S_IFDIR}, {"./a/b/run", S_IFREG | 04755, "text"},
                                   {"a/", S_IFDIR}, {"link", S_IFLNK, "a/b/run"}));
    AUTO(char) *link = path_join(top, "link");
    AUTO(Buf) text = buf_make(KIB);
    Error error;
    struct stat status;
    assert_int_equal(file_read(link, &text, &error), 0);
    assert_string_equal(buf_text(&text), "text");
    assert_int_equal(stat(link, &status), 0);
    assert_int_equal(status.st_mode, S_IFREG | 0700);
}

TEST(nothing_is_written_outside)
{
    assert_refused(MEMBERS({"a/../../../x", S_IFREG, ""}), 0, "leads outside");
    assert_refused(MEMBERS({"/dev/null/x", S_IFREG, ""}), 0, "leads outside");
    assert_refused(MEMBERS({"a", S_IFLNK, "../.."}, {"a/x", S_IFREG, ""}), 0, "below a link");
    assert_refused(MEMBERS({"a", S_IFLNK, "../../x"}, {"a", S_IFREG, ""}), 0, "holds a twice");
    assert_refused(MEMBERS({"a", 0, "../../x"}), 0, "a is not a file");
    assert_refused(MEMBERS({"a", S_IFIFO}), 0, "a is not a file");
}

TEST(an_artifact_past_a_limit_is_refused)
{
    char path[SNAPSHOT_PATH_MAX + 2] = {0};
    memset(path, 'x', sizeof path - 1);
    assert_refused(MEMBERS({path, S_IFREG, ""}), 0, "longer than 1024 bytes");
    assert_refused(MEMBERS({"a", S_IFREG, "x", SNAPSHOT_BYTES_MAX + 1}), 0, "larger than 1024 MiB");
    assert_refused(MEMBERS({"a/b/c", S_IFREG, ""}), SNAPSHOT_ENTRIES_MAX - 2, "more than 100000");
}

TEST(the_snapshot_used_least_recently_makes_room)
{
    AUTO(Disk) disk = disk_make(30 * KIB); /* each counts as a little over 12 KiB */
    free(keep(&disk, "first", ONE_FILE));
    AUTO(char) *second = keep(&disk, "second", ONE_FILE);
    assert_true(snapshots_check(disk.snapshots, "first"));
    free(keep(&disk, "third", ONE_FILE));

    assert_int_equal(access(second, F_OK), -1);
    assert_false(snapshots_check(disk.snapshots, "second"));
    assert_true(snapshots_check(disk.snapshots, "first"));
    assert_true(snapshots_check(disk.snapshots, "third"));
}

TEST(a_damaged_snapshot_is_dropped)
{
    AUTO(Disk) disk = disk_make(MIB);
    AUTO(char) *top = keep(&disk, "key", ONE_FILE);
    AUTO(char) *file = path_join(top, "a/file");
    assert_int_equal(truncate(file, 1), 0);
    assert_false(snapshots_check(disk.snapshots, "key"));
    assert_int_equal(access(top, F_OK), -1);
}

TEST(a_draft_that_lost_a_file_is_not_kept)
{
    AUTO(Disk) disk = disk_make(MIB);
    AUTO(SnapshotDraft) draft = {0};
    Error error;
    assert_int_equal(snapshots_draft(disk.snapshots, &draft, &error), 0);
    assert_int_equal(unpack(ONE_FILE, &draft, &error), 0);
    AUTO(char) *file = path_join(draft.files, "a/file");
    assert_int_equal(unlink(file), 0);
    assert_int_equal(snapshots_keep(disk.snapshots, "key", &draft, &error), -1);
}

TEST(a_living_neighbour_keeps_its_snapshots)
{
    AUTO(Disk) disk = disk_make(MIB);
    free(keep(&disk, "key", ONE_FILE));
    AUTO(Snapshots) *other = snapshots_new(disk.parent, MIB);
    free(keep(&(Disk){disk.parent, other}, "key", ONE_FILE));
    assert_true(snapshots_check(disk.snapshots, "key"));
}

RUN_TESTS(CASE(files_directories_and_links_are_unpacked), CASE(nothing_is_written_outside),
          CASE(an_artifact_past_a_limit_is_refused),
          CASE(the_snapshot_used_least_recently_makes_room), CASE(a_damaged_snapshot_is_dropped),
          CASE(a_draft_that_lost_a_file_is_not_kept), CASE(a_living_neighbour_keeps_its_snapshots))
