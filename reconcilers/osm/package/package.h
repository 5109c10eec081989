/* A package: a directory that holds a descriptor. */
#pragma once

#include "reconcilers/osm/package/contents.h"
#include "reconcilers/osm/package/descriptor.h"
#include "reconcilers/osm/package/problems.h"

typedef struct Package Package;

typedef struct {
    PackageKind kind;
    char *id;
    int line;
    Package *package; /* NULL if the repository has none of that id */
} Dependency;

struct Package {
    char *dir;             /* real, in the source */
    char *top;             /* the archive's top directory */
    char *descriptor_path; /* NULL if no file was taken for one */
    char *problem;         /* the first error, or NULL if the package can be uploaded */

    char *id; /* NULL if the descriptor cannot be read; the rest is then empty */
    int id_line;
    PackageKind kind;
    Dependency *dependencies;
    size_t dependency_count;
    Contents contents;
    char *digest; /* "sha256:…", or NULL if the files cannot be read */

    size_t position; /* in the repository's order */
    bool duplicate;  /* another package has its kind and id */
};

void package_free(Package *package);

/* Whether OSM would take a file of this name, at a package's top, for its descriptor. */
bool package_is_descriptor_name(const char *name);

/* Keeps the package from being uploaded, for an error that was just added to the problems. */
void package_fail(Package *package, const Problem *problem);

/* The id, or for want of one the directory. */
const char *package_label(const Package *package);

/* Parses the descriptor again, from memory: a tree is too large to keep for every package. The
 * package must have a digest. */
MUST_CHECK int package_descriptor(const Package *package, Descriptor **ret, Error *error);
