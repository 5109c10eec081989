#include "reconcilers/osm/sync/compare.h"

#include <archive.h>
#include <archive_entry.h>
#include <strings.h>
#include <unistd.h>

#include "base/text.h"
#include "reconcilers/osm/package/archive.h"

static bool is_nothing(const json_t *value)
{
    AUTO(char) *text = descriptor_scalar_text(value);
    if (!text)
        return json_object_size(value) + json_array_size(value) == 0;
    return !*text || !strcasecmp(text, "false") || streq(text, "0");
}

static bool is_number(const char *text, double *ret)
{
    char *end = NULL;
    *ret = strtod(text, &end);
    return *text && !*end;
}

static bool scalars_agree(const json_t *stored, const json_t *written)
{
    AUTO(char) *a = descriptor_scalar_text(stored);
    AUTO(char) *b = descriptor_scalar_text(written);
    double x = 0, y = 0;
    if (!a || !b)
        return false;
    if (json_is_boolean(stored) || json_is_boolean(written) || !strcasecmp(b, "true") ||
        !strcasecmp(b, "false"))
        return strcasecmp(a, b) == 0;
    /* An identity may gain its module's prefix. */
    return (is_number(a, &x) && is_number(b, &y) && x == y) || streq(a, b) ||
           (starts_with(a, "etsi-nfv-") &&
            streq(descriptor_local_name(a), descriptor_local_name(b)));
}

static bool holds(const json_t *stored, const json_t *written)
{
    if (!stored || json_is_null(stored) || json_is_null(written))
        return is_nothing(stored) && is_nothing(written);
    if (json_array_size(stored) == 1 && !json_is_array(written))
        stored = json_array_get(stored, 0);
    if (!json_is_object(written) && !json_is_array(written))
        return scalars_agree(stored, written);

    JSON_EACH_MEMBER(key, value, written)
        if (!holds(descriptor_member(stored, key), value))
            return false;
    for (size_t i = 0; i < json_array_size(written); i++)
        if (!compare_record(json_array_get(stored, i), json_array_get(written, i)))
            return false;
    return json_array_size(stored) == json_array_size(written);
}

/* Lists are replaced whole, so only mappings can hold anything stale. */
static json_t *stale_in(const json_t *stored, const json_t *written)
{
    json_t *patch = json_object();
    JSON_EACH_MEMBER(key, value, stored) {
        const json_t *other = descriptor_member(written, key);
        AUTO(json_t) *inner = json_is_object(other) ? stale_in(value, other) : NULL;
        if (!other)
            json_object_set_new(patch, key, json_null());
        else if (json_object_size(inner))
            json_object_set(patch, key, inner);
    }
    return patch;
}

static bool is_bookkeeping(const char *key)
{
    return *key == '_' ||
           list_contains("links,userDefinedData,onboardingState,operationalState,usageState,"
                         "nsdOnboardingState,nsdOperationalState,nsdUsageState,"
                         "nstOnboardingState,nstOperationalState,nstUsageState",
                         key);
}

json_t *compare_stale_keys(const json_t *record, const json_t *descriptor)
{
    json_t *patch = stale_in(record, descriptor), *value;
    const char *key;
    void *next;
    json_object_foreach_safe(patch, next, key, value)
        if (is_bookkeeping(key))
            json_object_del(patch, key);
    return patch;
}

bool compare_record(const json_t *record, const json_t *descriptor)
{
    AUTO(json_t) *stale = compare_stale_keys(record, descriptor);
    return json_object_size(stale) == 0 && holds(record, descriptor);
}

typedef struct archive Archive;
DEFINE_AUTO(Archive, archive_read_free)

static bool has_same_bytes(Archive *archive, const Entry *entry)
{
    AUTO(Hasher) *hasher = hasher_new(DIGEST_SHA256);
    char chunk[32 * KIB];
    for (la_ssize_t size; (size = archive_read_data(archive, chunk, sizeof chunk)) > 0;)
        hasher_add(hasher, chunk, size);
    return streq(hasher_finish(hasher).hex, entry->sha256.hex);
}

static bool has_same_descriptor(Archive *archive, const Entry *entry)
{
    AUTO(Buf) file = buf_make(YAML_SIZE_MAX);
    char chunk[32 * KIB];
    for (la_ssize_t size; (size = archive_read_data(archive, chunk, sizeof chunk)) > 0;)
        buf_add(&file, chunk, size);
    AUTO(char) *plain = descriptor_plain_text(buf_text(&file), file.size);
    return streq(plain, entry->text);
}

static bool is_same_entry(Archive *archive, struct archive_entry *header, const Entry *entry)
{
    const char *target = archive_entry_symlink(header);
    if (!entry || entry->type != (target ? TREE_LINK : TREE_FILE))
        return false;
    if (target)
        return streq(target, entry->text);
    if (entry->text)
        return has_same_descriptor(archive, entry);
    return entry->executable == ((archive_entry_perm(header) & S_IXUSR) != 0) &&
           has_same_bytes(archive, entry);
}

static size_t count_files(const Contents *contents)
{
    size_t count = 0;
    for (size_t i = 0; i < contents->count; i++)
        count += contents->entries[i].type != TREE_DIRECTORY;
    return count;
}

/* What cannot be read, or is past a package's limits, is different. */
static bool holds_contents(int fd, const Contents *contents)
{
    AUTO(Archive) *archive = archive_read_new();
    AUTO(json_t) *seen = json_object();
    archive_read_support_format_tar(archive);
    archive_read_support_filter_gzip(archive);
    if (lseek(fd, 0, SEEK_SET) < 0 || archive_read_open_fd(archive, fd, 32 * KIB) != ARCHIVE_OK)
        return false;

    struct archive_entry *header = NULL;
    for (size_t entries = 0, bytes = 0; entries <= 2 * CONTENTS_ENTRIES_MAX; entries++) {
        int result = archive_read_next_header(archive, &header);
        if (result == ARCHIVE_EOF)
            return json_object_size(seen) == count_files(contents);
        if (result < ARCHIVE_WARN || !archive_entry_pathname(header) ||
            (size_t)archive_entry_size(header) > CONTENTS_BYTES_MAX - bytes)
            return false;
        bytes += archive_entry_size(header);

        const char *slash = strchr(archive_entry_pathname(header), '/');
        if (archive_entry_filetype(header) == AE_IFDIR || !slash || !contents_is_packed(slash + 1))
            continue;
        if (!is_same_entry(archive, header, contents_find(contents, slash + 1)))
            return false;
        json_object_set_new(seen, slash + 1, json_true());
    }
    return false;
}

int compare_files(Nbi *nbi, const Record *live, const Package *package, bool *ret_same,
                  Error *error)
{
    AUTO(Fd) fd = -1;
    Error problem;
    if (archive_open_spool(&fd, error) < 0)
        return -1;
    if (catalog_download(nbi, live, fd, &problem) == 0) {
        *ret_same = holds_contents(fd, &package->contents);
        return 0;
    }
    if (problem.code != ERROR_INVALID) {
        *error = problem;
        return -1;
    }
    /* A package that was uploaded as a bare descriptor has no archive. */
    *ret_same = problem.status == 406 && count_files(&package->contents) == 1;
    return 0;
}
