/* What goes into a package's archive. */
#pragma once

#include "base/digest.h"
#include "base/json.h"
#include "reconcilers/osm/package/ignore.h"
#include "reconcilers/osm/package/submodules.h"

#define CONTENTS_ENTRIES_MAX 20000
#define CONTENTS_BYTES_MAX (512 * MIB)
#define CONTENTS_DEPTH_MAX 32

typedef struct {
    char *name;    /* in the archive, below its top directory */
    TreeType type; /* never TREE_SPECIAL */
    bool executable;
    off_t size;
    char *origin; /* the real path that it comes from */
    char *text;   /* a link's target, or content to pack in place of the origin's */
    Digest sha256;
} Entry;

typedef struct {
    Entry *entries; /* sorted by name, so a directory comes before what it holds */
    size_t count;
    Digest digest; /* over names, executable bits, link targets and contents */
} Contents;

void contents_done(Contents *contents);

typedef struct {
    const char *dir;             /* real */
    const char *descriptor_name; /* in `dir` */
    const char *descriptor_text; /* as it is to be packed */
    Submodules *submodules;
    Ignore *ignore;
} ContentsSource;

/* Reads and hashes every file. A link stays a link if it works within the archive, and is
 * otherwise replaced by what it leads to. `charms/builds/X` becomes `charms/X`. */
MUST_CHECK int contents_read(Contents *contents, Tree *tree, const ContentsSource *source,
                             Error *error);

/* Fails if a file that starts with these bytes is a Git LFS pointer. */
MUST_CHECK int contents_refuse_lfs(const char *path, const char *start, size_t size, Error *error);

/* Whether a path below the top directory is one that archives are made with. */
bool contents_is_packed(const char *name);
/* NULL if there is none. */
const Entry *contents_find(const Contents *contents, const char *name);
/* The name that a descriptor file has in the archive. OSM cannot read one that ends in ".json". */
char *contents_descriptor_name(const char *file_name);

/* Passes a file's bytes to `sink`, and gives their SHA-256. ERROR_CONFLICT says that the file no
 * longer has the entry's size. */
typedef void EntrySink(void *data, const void *bytes, size_t size);
MUST_CHECK int entry_stream(const Entry *entry, Tree *tree, EntrySink *sink, void *data,
                            Digest *ret, Error *error);
