#include "reconcilers/osm/package/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"

/* 2000-01-01. Charms get zipped again, and zip cannot hold a time before 1980. */
#define FIXED_TIME 946684800

typedef struct {
    struct archive *archive;
    const char *top;
    Hasher *md5; /* of the file being written */
    Buf checksums;
    bool failed;
} Packer;

static void packer_done(Packer *p)
{
    archive_write_free(p->archive);
    hasher_free(p->md5);
    buf_done(&p->checksums);
}
DEFINE_AUTO_VALUE(Packer, packer_done)

static int check(const Packer *p, Error *error)
{
    if (!p->failed)
        return 0;
    errno = archive_errno(p->archive) > 0 ? archive_errno(p->archive) : EIO;
    return fail_errno(error, "cannot write the archive of %s", p->top);
}

/* GNU tar's format takes names as bytes, so the locale has no say. */
static void start(Packer *p, int fd)
{
    p->failed = archive_write_set_format_gnutar(p->archive) ||
                archive_write_add_filter_gzip(p->archive) ||
                archive_write_set_filter_option(p->archive, "gzip", "timestamp", NULL) ||
                archive_write_set_bytes_in_last_block(p->archive, 1) ||
                archive_write_open_fd(p->archive, fd);
}

static void write_header(Packer *p, const Entry *entry)
{
    AUTO(char) *path = path_join(p->top, entry->name);
    struct archive_entry *header = archive_entry_new();
    archive_entry_copy_pathname(header, path);
    archive_entry_set_mtime(header, FIXED_TIME, 0);
    archive_entry_set_size(header, entry->size);
    archive_entry_set_mode(header, entry->type == TREE_DIRECTORY ? AE_IFDIR | 0755
                                   : entry->type == TREE_LINK    ? AE_IFLNK | 0777
                                   : entry->executable           ? AE_IFREG | 0755
                                                                 : AE_IFREG | 0644);
    if (entry->type == TREE_LINK)
        archive_entry_copy_symlink(header, entry->text);

    p->failed = p->failed || archive_write_header(p->archive, header) != ARCHIVE_OK;
    archive_entry_free(header);
}

static void write_bytes(void *data, const void *bytes, size_t size)
{
    Packer *p = data;
    hasher_add(p->md5, bytes, size);
    p->failed = p->failed || archive_write_data(p->archive, bytes, size) != (la_ssize_t)size;
}

static int write_file(Packer *p, const Entry *entry, Tree *tree, Error *error)
{
    hasher_free(p->md5);
    p->md5 = hasher_new(DIGEST_MD5);

    Digest now;
    if (entry_stream(entry, tree, write_bytes, p, &now, error) < 0)
        return -1;
    if (!entry->text && !streq(now.hex, entry->sha256.hex))
        return fail(error, ERROR_CONFLICT, "%s changed while it was read", entry->origin);
    buf_printf(&p->checksums, "%s\t%s/%s\n", hasher_finish(p->md5).hex, p->top, entry->name);
    return 0;
}

static int write_entry(Packer *p, const Entry *entry, Tree *tree, Error *error)
{
    write_header(p, entry);
    if (entry->type == TREE_FILE && write_file(p, entry, tree, error) < 0)
        return -1;
    return check(p, error);
}

int archive_pack(const Contents *contents, Tree *tree, const char *top, int fd, Error *error)
{
    AUTO(Packer) p = {archive_write_new(), top, .checksums = buf_make(BUF_UNLIMITED)};
    start(&p, fd);

    write_header(&p, &(Entry){.name = (char *)"", .type = TREE_DIRECTORY});
    for (size_t i = 0; i < contents->count; i++)
        if (write_entry(&p, &contents->entries[i], tree, error) < 0)
            return -1;

    AUTO(char) *sums = buf_steal(&p.checksums);
    Entry checksums = {.name = (char *)"checksums.txt", .size = (off_t)strlen(sums), .text = sums};
    if (write_entry(&p, &checksums, tree, error) < 0)
        return -1;
    p.failed = archive_write_close(p.archive) != ARCHIVE_OK;
    return check(&p, error);
}

int archive_open_spool(int *ret_fd, Error *error)
{
    const char *directory = text_or(getenv("TMPDIR"), "/tmp");
    AUTO(char) *path = path_join(directory, "lastop-XXXXXX");
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        return fail_errno(error, "cannot make a file for archives in %s", directory);
    (void)unlink(path);
    *ret_fd = fd;
    return 0;
}
