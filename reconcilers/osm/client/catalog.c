#include "reconcilers/osm/client/catalog.h"

#include <inttypes.h>

#include "base/http/url.h"
#include "base/text.h"

/* Of one kind: how often its packages name others. */
#define REFERENCES_MAX 200000

#define MARKS "_admin.userDefinedData"
#define OWNER "lastopOwner"
#define DIGEST "lastopDigest"
#define REVISION "lastopRevision"
#define SCOPE "lastopScope"
#define CONSUMER_SCOPE "lastopScopeOf-"

static const struct {
    const char *collection, *archive, *users;
} routes[PACKAGE_KINDS] = {
    [PACKAGE_VNFD] = {"/vnfpkgm/v1/vnf_packages", "/package_content",
                      "/nslcm/v1/vnf_instances?vnfd-id="},
    [PACKAGE_NSD] = {"/nsd/v1/ns_descriptors", "/nsd_content", "/nslcm/v1/ns_instances?nsd-id="},
    [PACKAGE_NST] = {"/nst/v1/netslice_templates", "/nst_content",
                     "/nsilcm/v1/netslice_instances?nst-id="},
};

bool marks_equal(const Marks *a, const Marks *b)
{
    return streq(a->owner, b->owner) && streq(a->digest, b->digest) && a->revision == b->revision;
}

void osm_record_done(Record *record)
{
    free(record->id);
    free(record->uuid);
    free((char *)record->marks.owner);
    free((char *)record->marks.digest);
    free((char *)record->marks.scope);
    json_decref(record->consumer_scopes);
    for (PackageKind kind = 0; kind < PACKAGE_KINDS; kind++)
        json_decref(record->needs[kind]);
    *record = (Record){0};
}

Record record_copy(const Record *record)
{
    Record copy = *record;
    copy.id = xstrdup(record->id);
    copy.uuid = xstrdup(record->uuid);
    copy.marks.owner = xstrdup(record->marks.owner);
    copy.marks.digest = xstrdup(record->marks.digest);
    copy.marks.scope = xstrdup(record->marks.scope);
    copy.consumer_scopes = json_deep_copy(record->consumer_scopes);
    for (PackageKind kind = 0; kind < PACKAGE_KINDS; kind++)
        copy.needs[kind] = json_deep_copy(record->needs[kind]);
    return copy;
}

static json_t *needs_of(PackageKind kind, const json_t *json, PackageKind needed)
{
    AUTO(json_t) *ids =
        descriptor_dependencies(&(Descriptor){kind, .body = (json_t *)json}, needed);
    return json_object_size(ids) ? TAKE(ids) : NULL;
}

static json_t *consumer_scopes_in(const json_t *marks)
{
    AUTO(json_t) *scopes = json_object();
    JSON_EACH_MEMBER(key, scope, marks)
        if (starts_with(key, CONSUMER_SCOPE) && json_is_string(scope))
            json_object_set_new(scopes, key + strlen(CONSUMER_SCOPE),
                                json_string(json_text(scope)));
    return json_object_size(scopes) ? TAKE(scopes) : NULL;
}

Record record_make(PackageKind kind, const json_t *json)
{
    const json_t *marks = json_at(json, MARKS);
    double modified = json_number_value(json_at(json, "_admin.modified"));
    Record record = {
        .kind = kind,
        .id = xstrdup(json_text_at(json, "id")),
        .uuid = xstrdup(json_text_at(json, "_id")),
        .revision = json_int_at(json, "_admin.revision"),
        .modified = time_text_micro((Usec)(MIN(MAX(modified, 0), UINT32_MAX) * SECONDS)),
        .marks = {xstrdup(json_text_at(marks, OWNER)), xstrdup(json_text_at(marks, DIGEST)),
                  strtoll(json_text_at(marks, REVISION), NULL, 10),
                  xstrdup(json_text_at(marks, SCOPE))},
        .consumer_scopes = consumer_scopes_in(marks),
    };
    for (PackageKind needed = 0; needed < PACKAGE_KINDS; needed++)
        record.needs[needed] = needs_of(kind, json, needed);
    return record;
}

void catalog_done(Catalog *catalog)
{
    for (size_t i = 0; i < catalog->count; i++)
        osm_record_done(&catalog->records[i]);
    free(catalog->records);
}

static int compare_records(const void *left, const void *right)
{
    const Record *a = left, *b = right;
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : strcmp(a->id, b->id);
}

typedef struct {
    Catalog *catalog;
    PackageKind kind;
    size_t references;
} Loader;

static void add_record(void *data, const json_t *json)
{
    Loader *loader = data;
    if (!*json_text_at(json, "id") || loader->references > REFERENCES_MAX)
        return;
    Record record = record_make(loader->kind, json);
    for (PackageKind needed = 0; needed < PACKAGE_KINDS; needed++)
        loader->references += json_object_size(record.needs[needed]);
    loader->references += json_object_size(record.consumer_scopes);
    APPEND(loader->catalog->records, loader->catalog->count, record);
}

static void count_duplicates(Catalog *catalog)
{
    Record *records = catalog->records;
    for (size_t first = 0, end = 0; first < catalog->count; first = end) {
        while (end < catalog->count && compare_records(&records[first], &records[end]) == 0)
            end++;
        for (size_t i = first; i < end; i++)
            records[i].duplicates = end - first - 1;
    }
}

int catalog_load(Catalog *catalog, Nbi *nbi, PackageKind kind, Error *error)
{
    Loader loader = {catalog, kind};
    if (nbi_each(nbi, routes[kind].collection, add_record, &loader, error) < 0)
        return -1;
    if (loader.references > REFERENCES_MAX)
        return fail(error, ERROR_FAILED, "the packages at %s%s name others more than %d times",
                    nbi_connection(nbi)->url, routes[kind].collection, REFERENCES_MAX);
    if (catalog->count)
        qsort(catalog->records, catalog->count, sizeof(Record), compare_records);
    count_duplicates(catalog);
    return 0;
}

const Record *catalog_find(const Catalog *catalog, PackageKind kind, const char *id)
{
    Record key = {.kind = kind, .id = (char *)id};
    if (catalog->count == 0)
        return NULL;
    return bsearch(&key, catalog->records, catalog->count, sizeof key, compare_records);
}

int catalog_get(Nbi *nbi, PackageKind kind, const char *uuid, json_t **ret, Error *error)
{
    AUTO(char) *path = nbi_path(routes[kind].collection, uuid, "");
    return nbi_call(nbi, &(NbiCall){.path = path}, ret, error);
}

int catalog_get_by_id(Nbi *nbi, PackageKind kind, const char *id, json_t **ret, Error *error)
{
    return nbi_find(nbi, routes[kind].collection, id, ret, error);
}

int catalog_download(Nbi *nbi, const Record *record, int fd, Error *error)
{
    PackageKind kind = record->kind;
    AUTO(char) *path = nbi_path(routes[kind].collection, record->uuid, routes[kind].archive);
    return nbi_call(nbi, &(NbiCall){.path = path, .download = &fd}, NULL, error);
}

/* OSM lets a query override any field of what is uploaded, which is no part of SOL005. */
static char *query_of(const Marks *marks)
{
    AUTO(char) *owner = url_escape(marks->owner);
    AUTO(char) *digest = url_escape(marks->digest);
    return format(MARKS "." OWNER "=%s&" MARKS "." DIGEST "=%s&" MARKS "." REVISION "=%" PRId64
                        "%s%s",
                  owner, digest, marks->revision, marks->scope ? "&" MARKS "." SCOPE "=" : "",
                  text_or(marks->scope, ""));
}

int catalog_create(Nbi *nbi, PackageKind kind, const HttpFile *archive, const Marks *marks,
                   char **ret_uuid, Error *error)
{
    AUTO(char) *query = query_of(marks);
    AUTO(char) *path = format("%s_content?%s", routes[kind].collection, query);
    AUTO(json_t) *created = NULL;
    if (nbi_call(nbi, &(NbiCall){"POST", path, .archive = archive}, &created, error) < 0)
        return -1;
    if (!*json_text_at(created, "id"))
        return fail(error, ERROR_FAILED, "OSM did not say which package it created");
    *ret_uuid = xstrdup(json_text_at(created, "id"));
    return 0;
}

int catalog_replace(Nbi *nbi, PackageKind kind, const char *uuid, const HttpFile *archive,
                    const Marks *marks, Error *error)
{
    AUTO(char) *content = nbi_path(routes[kind].collection, uuid, routes[kind].archive);
    AUTO(char) *query = query_of(marks);
    AUTO(char) *path = format("%s?%s", content, query);
    return nbi_call(nbi, &(NbiCall){"PUT", path, .archive = archive}, NULL, error);
}

static int send_edit(Nbi *nbi, PackageKind kind, const char *uuid, const json_t *body, Error *error)
{
    bool lacks_patch = kind == PACKAGE_NST;
    AUTO(char) *collection = format("%s%s", routes[kind].collection, lacks_patch ? "_content" : "");
    AUTO(char) *path = nbi_path(collection, uuid, "");
    return nbi_call(nbi, &(NbiCall){lacks_patch ? "PUT" : "PATCH", path, body}, NULL, error);
}

int catalog_edit(Nbi *nbi, PackageKind kind, const char *uuid, const json_t *patch,
                 const Marks *marks, Error *error)
{
    AUTO(json_t) *body = json_copy((json_t *)patch);
    AUTO(char) *revision = format("%" PRId64, marks->revision);
    json_put_text(body, "userDefinedData." OWNER, marks->owner);
    json_put_text(body, "userDefinedData." DIGEST, marks->digest);
    json_put_text(body, "userDefinedData." REVISION, revision);
    json_put_text(body, "userDefinedData." SCOPE, marks->scope);
    return send_edit(nbi, kind, uuid, body, error);
}

int catalog_set_scope(Nbi *nbi, const Record *record, const char *consumer, const char *scope,
                      Error *error)
{
    AUTO(char) *key = consumer ? format(CONSUMER_SCOPE "%s", consumer) : xstrdup(SCOPE);
    AUTO(json_t) *body = json_pack("{s{ss}}", "userDefinedData", key, scope);
    return send_edit(nbi, record->kind, record->uuid, body, error);
}

int catalog_delete(Nbi *nbi, PackageKind kind, const char *uuid, Error *error)
{
    AUTO(char) *path = nbi_path(routes[kind].collection, uuid, "");
    return nbi_call(nbi, &(NbiCall){"DELETE", path}, NULL, error);
}

static void add_user(void *users, const json_t *record)
{
    const char *id = text_or(json_text_at(record, "nsr-id-ref"), json_text_at(record, "_id"));
    if (!json_contains(users, id))
        json_array_append_new(users, json_string(id));
}

int catalog_users(Nbi *nbi, const Record *record, json_t **ret, Error *error)
{
    AUTO(char) *uuid = url_escape(record->uuid);
    AUTO(char) *path = format("%s%s", routes[record->kind].users, uuid);
    AUTO(json_t) *users = json_array();
    if (nbi_each(nbi, path, add_user, users, error) < 0)
        return -1;
    *ret = TAKE(users);
    return 0;
}

/* If keys were only added or removed, the NBI crashes while it words the first message, and answers
 * with the second. */
bool catalog_refused_in_use(const Error *error)
{
    return strstr(error->message, "there are disallowed changes") ||
           strstr(error->message,
                  "processed with error: 'NoneType' object has no attribute 'keys'");
}

bool catalog_refusal_is_temporary(const char *message)
{
    static const char *const signs[] = {"quota (", "answered 401", "answered 403", "answered 409",
                                        "database exception"};
    for (size_t i = 0; i < COUNT(signs); i++)
        if (strcasestr(message, signs[i]))
            return true;
    return false;
}
