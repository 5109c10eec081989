/* The packages that an OSM project holds, and the calls that change them. */
#pragma once

#include "reconcilers/osm/client/nbi.h"
#include "reconcilers/osm/package/descriptor.h"

/* What lastop keeps in a package's userDefinedData. "" and 0 stand for absent. */
typedef struct {
    const char *owner;
    const char *digest;
    /* OSM's count of uploads when these were set. Marks survive someone else's upload, so only
     * a different count reveals that. Release 8 has no count. */
    int64_t revision;
    /* The CLI's safeguard_scope when it last pruned, or first wrote this. May be NULL. */
    const char *scope;
} Marks;

bool marks_equal(const Marks *a, const Marks *b);

/* A package in OSM, without its descriptor. */
typedef struct {
    PackageKind kind;
    char *id;
    char *uuid; /* OSM's _id */
    int64_t revision;
    TimeText modified; /* by OSM's clock; any write to it changes this */
    Marks marks;
    json_t *consumer_scopes;      /* see catalog_set_scope; NULL for none */
    json_t *needs[PACKAGE_KINDS]; /* as descriptor_dependencies gives; NULL for none */
    size_t duplicates; /* other packages of this id, which only a forced upload can make */
} Record;

void osm_record_done(Record *record);
DEFINE_AUTO_VALUE(Record, osm_record_done)

Record record_make(PackageKind kind, const json_t *json);
Record record_copy(const Record *record);

typedef struct {
    Record *records; /* sorted by kind and id */
    size_t count;
} Catalog;

void catalog_done(Catalog *catalog);
DEFINE_AUTO_VALUE(Catalog, catalog_done)

/* Adds the packages of one kind, less those whose first upload has not ended. */
MUST_CHECK int catalog_load(Catalog *catalog, Nbi *nbi, PackageKind kind, Error *error);
/* NULL if there is none. */
const Record *catalog_find(const Catalog *catalog, PackageKind kind, const char *id);

/* The whole record: the descriptor as OSM merged it, and `_admin`. */
MUST_CHECK int catalog_get(Nbi *nbi, PackageKind kind, const char *uuid, json_t **ret,
                           Error *error);

/* The same by the descriptor's id; NULL if there is none. */
MUST_CHECK int catalog_get_by_id(Nbi *nbi, PackageKind kind, const char *id, json_t **ret,
                                 Error *error);
/* Writes the archive that was last uploaded. */
MUST_CHECK int catalog_download(Nbi *nbi, const Record *record, int fd, Error *error);

/* These set the marks in the same write as the files, on the releases that allow it. */
MUST_CHECK int catalog_create(Nbi *nbi, PackageKind kind, const HttpFile *archive,
                              const Marks *marks, char **ret_uuid, Error *error);
MUST_CHECK int catalog_replace(Nbi *nbi, PackageKind kind, const char *uuid,
                               const HttpFile *archive, const Marks *marks, Error *error);

/* Sets the marks, and applies a merge patch to the record. The stored files stay as they are. */
MUST_CHECK int catalog_edit(Nbi *nbi, PackageKind kind, const char *uuid, const json_t *patch,
                            const Marks *marks, Error *error);
/* Sets the scope in the marks. An owner that only uses the package names itself as `consumer`,
 * and sets that key of `consumer_scopes` instead. */
MUST_CHECK int catalog_set_scope(Nbi *nbi, const Record *record, const char *consumer,
                                 const char *scope, Error *error);
MUST_CHECK int catalog_delete(Nbi *nbi, PackageKind kind, const char *uuid, Error *error);

/* Gives the ids of the NS or slice instances that use it. A record's usageState can be wrong. */
MUST_CHECK int catalog_users(Nbi *nbi, const Record *record, json_t **ret, Error *error);
/* Whether catalog_replace was refused because an instance uses the package. */
bool catalog_refused_in_use(const Error *error);
/* Whether a refusal with this message is about OSM's state, which may change unseen, and not about
 * the package: a quota, the user's role, or a conflict with other records. */
bool catalog_refusal_is_temporary(const char *message);
