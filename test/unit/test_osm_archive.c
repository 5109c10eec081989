/* Properties of a package's archive and digest, on random directories. */

#include "test/unit/unit.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "reconcilers/osm/package/archive.h"

#define DESCRIPTOR "vnfd: {id: a}\n"
#define LONG_NAME                                                                                  \
    "a-name-that-is-longer-than-the-hundred-bytes-which-a-header-of-tar-has-room-for-"             \
    "and-so-needs-one-of-its-own"

static const char *const DIRECTORIES[] = {"", "a/", "a/b/", "a.b/", "é ü/", (LONG_NAME "/")};
static const char *const NAMES[] = {"x", "y", "x y", "-", "ж.txt", (LONG_NAME ".txt")};
/* Around tar's block, and past what is read at once. */
static const size_t SIZES[] = {0, 1, 2, 511, 512, 513, 32 * KIB + 1};

/* A model of a package is {path: {size, salt, last, executable} or {link}}. A file's bytes
 * follow from its salt, but for the last. */

static char *content_of(const json_t *file)
{
    uint64_t seed = json_int_at(file, "salt");
    size_t size = json_int_at(file, "size");
    char *bytes = xcalloc(size + 1, 1);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)draw(&seed, 256);
    bytes[size - (size > 0)] = (char)json_int_at(file, "last");
    return bytes;
}

static json_t *random_model(uint64_t *seed)
{
    json_t *model = json_object();
    for (size_t n = 1 + draw(seed, 8); n > 0; n--) {
        const char *directory = DIRECTORIES[draw(seed, COUNT(DIRECTORIES))];
        const char *name = NAMES[draw(seed, COUNT(NAMES))];
        AUTO(char) *path = format("%s%s", directory, name);
        AUTO(char) *link = format("%s.link", path);
        json_t *file = json_pack("{si si}", "last", 0, "salt", (int)draw(seed, 1000));
        json_put(file, "size", json_integer((json_int_t)SIZES[draw(seed, COUNT(SIZES))]));
        json_put(file, "executable", json_boolean(draw(seed, 2)));
        json_object_set_new(model, path, file);
        if (draw(seed, 3) == 0)
            json_object_set_new(model, link, json_pack("{ss}", "link", name));
    }
    return model;
}

static void make_parents(int top, const char *path)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        AUTO(char) *parent = xstrndup(path, slash - path);
        (void)mkdirat(top, parent, 0700);
    }
}

/* `noise` decides what must not count: the times, and the other bits of the mode. */
static void make_file(int top, const char *path, const json_t *file, uint64_t *noise)
{
    make_parents(top, path);
    if (json_at(file, "link")) {
        assert_int_equal(symlinkat(json_text_at(file, "link"), top, path), 0);
        return;
    }
    AUTO(char) *bytes = content_of(file);
    AUTO(Fd) fd = openat(top, path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    struct timespec time = {(time_t)draw(noise, INT32_MAX)};
    assert_int_equal(write(fd, bytes, json_int_at(file, "size")), json_int_at(file, "size"));
    fchmod(fd, (json_bool_at(file, "executable") ? 0700 : 0600) | draw(noise, 0100));
    futimens(fd, (struct timespec[]){time, time});
}

static void make_files(const char *directory, const json_t *model, uint64_t *noise)
{
    static const char *const litter[] = {".DS_Store", "checksums.txt", "tmp/x", ".git/HEAD", "x~"};
    AUTO(Fd) top = open(directory, O_DIRECTORY | O_CLOEXEC);
    AUTO(json_t) *paths = json_pack("[s]", litter[draw(noise, COUNT(litter))]);
    AUTO(json_t) *any = tree("{'size':3}");
    const char *key;
    json_t *file;
    json_object_foreach((json_t *)model, key, file)
        json_array_insert_new(paths, draw(noise, json_array_size(paths) + 1), json_string(key));
    JSON_EACH(path, paths)
        make_file(top, json_text(path), json_object_get(model, json_text(path)) ?: any, noise);
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int type,
                        UNUSED struct FTW *position)
{
    return remove(path);
}

typedef struct {
    Digest digest;
    Buf archive;
} Packed;

static void packed_done(Packed *packed)
{
    buf_done(&packed->archive);
}
DEFINE_AUTO_VALUE(Packed, packed_done)

static Packed pack(const json_t *model, uint64_t *noise)
{
    Error error;
    AUTO(char) *directory = path_join(text_or(getenv("TMPDIR"), "/tmp"), "lastop-test-XXXXXX");
    assert_non_null(mkdtemp(directory));
    make_files(directory, model, noise);

    AUTO(Tree) *files = NULL;
    AUTO(Fd) spool = -1;
    assert_int_equal(tree_open(directory, NULL, &files, &error), 0);
    assert_int_equal(archive_open_spool(&spool, &error), 0);
    AUTO(Ignore) *ignore = ignore_new(files);
    AUTO(Submodules) *submodules = submodules_new(files);
    ContentsSource source = {"", "vnfd.yaml", DESCRIPTOR, submodules, ignore};
    Contents contents = {0};
    assert_int_equal(contents_read(&contents, files, &source, &error), 0);
    assert_int_equal(archive_pack(&contents, files, "top", spool, &error), 0);

    Packed packed = {contents.digest, buf_make(BUF_UNLIMITED)};
    lseek(spool, 0, SEEK_SET);
    assert_int_equal(fd_read(spool, "the spool", &packed.archive, &error), 0);
    contents_done(&contents);
    nftw(directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return packed;
}

static void add_checksum(Buf *checksums, const char *path, const char *bytes, size_t size)
{
    AUTO(Hasher) *md5 = hasher_new(DIGEST_MD5);
    hasher_add(md5, bytes, size);
    buf_printf(checksums, "%s\t%s\n", hasher_finish(md5).hex, path);
}

/* Takes the entry out of `left`, the part of the model that has not been seen yet. */
static void check_entry(struct archive *reader, struct archive_entry *entry, json_t *left,
                        Buf *checksums)
{
    const char *path = archive_entry_pathname(entry);
    assert_true(starts_with(path, "top/"));
    if (archive_entry_filetype(entry) == AE_IFDIR)
        return;

    const char *name = path + strlen("top/");
    const json_t *file = json_object_get(left, name);
    size_t size = archive_entry_size(entry);
    AUTO(char) *bytes = xcalloc(size + 1, 1);
    assert_int_equal(archive_read_data(reader, bytes, size), size);

    if (streq(name, "checksums.txt")) {
        assert_string_equal(bytes, buf_text(checksums));
    } else if (streq(name, "vnfd.yaml")) {
        assert_string_equal(bytes, DESCRIPTOR);
    } else if (archive_entry_filetype(entry) == AE_IFLNK) {
        assert_string_equal(archive_entry_symlink(entry), json_text_at(file, "link"));
    } else {
        AUTO(char) *expected = content_of(file);
        assert_int_equal(size, json_int_at(file, "size"));
        assert_memory_equal(bytes, expected, size);
        assert_int_equal(archive_entry_perm(entry), json_bool_at(file, "executable") ? 0755 : 0644);
    }
    if (archive_entry_filetype(entry) == AE_IFREG)
        add_checksum(checksums, path, bytes, size);
    assert_int_equal(json_object_del(left, name), 0);
}

TEST(an_archive_holds_exactly_the_files_and_their_checksums)
{
    for (uint64_t round = 0, seed = 1; round < 60; round++) {
        AUTO(json_t) *model = random_model(&seed);
        AUTO(Packed) packed = pack(model, &seed);
        AUTO(Buf) checksums = buf_make(BUF_UNLIMITED);
        json_object_set_new(model, "vnfd.yaml", json_object());
        json_object_set_new(model, "checksums.txt", json_object());

        struct archive *reader = archive_read_new();
        archive_read_support_filter_gzip(reader);
        archive_read_support_format_tar(reader);
        archive_read_open_memory(reader, packed.archive.data, packed.archive.size);
        for (struct archive_entry *entry; archive_read_next_header(reader, &entry) == ARCHIVE_OK;)
            check_entry(reader, entry, model, &checksums);
        archive_read_free(reader);
        assert_json(model, "{}");
    }
}

TEST(times_modes_litter_and_the_order_of_writing_change_no_byte)
{
    for (uint64_t round = 0, seed = 2; round < 40; round++) {
        AUTO(json_t) *model = random_model(&seed);
        AUTO(Packed) a = pack(model, &seed);
        AUTO(Packed) b = pack(model, &seed);
        assert_string_equal(a.digest.hex, b.digest.hex);
        assert_int_equal(a.archive.size, b.archive.size);
        assert_memory_equal(a.archive.data, b.archive.data, a.archive.size);
    }
}

#define EDITS 6

/* One small change that leaves every link working. */
static void edit(json_t *model, size_t which, uint64_t *seed)
{
    void *at = json_object_iter(model);
    for (size_t n = draw(seed, json_object_size(model)); n > 0; n--)
        at = json_object_iter_next(model, at);
    AUTO(char) *path = xstrdup(json_object_iter_key(at));
    AUTO(char) *other = format("%s.%zu", path, json_object_size(model));
    AUTO(char) *link = format("%s.link", path);
    json_t *file = json_object_iter_value(at);

    if (json_at(file, "link")) {
        json_put(file, "link", json_sprintf("./%s", json_text_at(file, "link")));
    } else if (which == 0) {
        json_put(file, "executable", json_boolean(!json_bool_at(file, "executable")));
    } else if (which == 1 && json_int_at(file, "size") > 0) {
        json_put(file, "last", json_integer(json_int_at(file, "last") + 1));
    } else if (which == 2) {
        json_object_set_new(model, other, tree("{'size':0}"));
    } else if ((which == 3 || which == 4) && !json_object_get(model, link)) {
        if (which == 3)
            json_object_set(model, other, file);
        json_object_del(model, path);
    } else {
        json_put(file, "size", json_integer(json_int_at(file, "size") + 1));
    }
}

TEST(any_change_of_a_name_byte_link_or_executable_bit_changes_the_digest)
{
    for (uint64_t round = 0, seed = 3; round < 20; round++) {
        AUTO(json_t) *model = random_model(&seed);
        AUTO(Packed) before = pack(model, &seed);
        for (size_t which = 0; which < EDITS; which++) {
            AUTO(json_t) *changed = json_deep_copy(model);
            edit(changed, which, &seed);
            AUTO(Packed) after = pack(changed, &seed);
            assert_string_not_equal(before.digest.hex, after.digest.hex);
        }
    }
}

RUN_TESTS(CASE(an_archive_holds_exactly_the_files_and_their_checksums),
          CASE(times_modes_litter_and_the_order_of_writing_change_no_byte),
          CASE(any_change_of_a_name_byte_link_or_executable_bit_changes_the_digest))
