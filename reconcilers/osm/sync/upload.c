#include "reconcilers/osm/sync/upload.h"

#include "base/text.h"
#include "reconcilers/osm/sync/compare.h"

#define ATTEMPTS_MAX 2
/* Takes the place of the digest while a further write is needed. */
#define UNFINISHED "unfinished"

SyncAction upload_next_action(const Upload *u)
{
    SyncAction action =
        sync_action_for(u->owner, u->package->digest, u->live.uuid ? &u->live : NULL);
    return action == SYNC_NONE && u->altered ? SYNC_RESTORE : action;
}

static int look_up(Upload *u, Nbi *nbi, Error *error)
{
    AUTO(Catalog) catalog = {0};
    if (catalog_load(&catalog, nbi, u->package->kind, error) < 0)
        return -1;
    const Record *found = catalog_find(&catalog, u->package->kind, u->package->id);
    osm_record_done(&u->live);
    if (found)
        u->live = record_copy(found);
    return 0;
}

static int fetch(Upload *u, Nbi *nbi, const char *uuid, json_t **ret, Error *error)
{
    if (catalog_get(nbi, u->package->kind, uuid, ret, error) < 0)
        return -1;
    Record fresh = record_make(u->package->kind, *ret);
    osm_record_done(&u->live);
    u->live = fresh;
    return 0;
}

/* An upload must not hide from a later prune that the scope has changed. */
static Marks marks_for(const Upload *u, const char *digest, int64_t revision)
{
    const Marks *old = &u->live.marks;
    bool has_scope = !is_empty(old->scope) && owner_writes(u->owner, old->owner);
    return (Marks){u->owner->name, digest, revision, has_scope ? NULL : u->scope};
}

static int edit(Upload *u, Nbi *nbi, const json_t *patch, Error *error)
{
    AUTO(json_t) *record = NULL;
    bool stale = u->sending == SEND_STALE_MARKS || u->sending == SEND_RECORD;
    AUTO(char) *digest = format("%s%s", stale ? STALE_MARK : "", u->package->digest);
    Marks marks = marks_for(u, digest, u->live.revision);
    if (catalog_edit(nbi, u->live.kind, u->live.uuid, patch, &marks, error) < 0 ||
        fetch(u, nbi, u->live.uuid, &record, error) < 0)
        return -1;
    if (!marks_equal(&marks, &u->live.marks))
        return fail(error, ERROR_INVALID, "OSM does not keep the package's userDefinedData");
    return 0;
}

/* The patch that makes a record say what the descriptor does. */
static json_t *whole_patch(const Descriptor *descriptor, const json_t *stale)
{
    json_t *patch = json_deep_copy(descriptor->body);
    json_object_update_recursive(patch, (json_t *)stale);
    return patch;
}

/* Does what the upload could not: removes stale keys, and sets marks that OSM did not store. */
static int finish(Upload *u, Nbi *nbi, const json_t *stale, Error *error)
{
    u->altered = false;
    if (json_object_size(stale) == 0 && upload_next_action(u) == SYNC_NONE)
        return 0;

    return edit(u, nbi, stale, error);
}

/* A package under another id would never be found, and so be created again at every sync. */
static int delete_misread(Upload *u, Nbi *nbi, Error *error)
{
    AUTO(Record) stray = u->live;
    u->live = (Record){0};
    if (catalog_delete(nbi, stray.kind, stray.uuid, error) < 0)
        return -1;
    return fail(error, ERROR_INVALID, "OSM reads the id as \"%s\"; put it in quotes", stray.id);
}

static int create(Upload *u, Nbi *nbi, Error *error)
{
    AUTO(char) *uuid = NULL;
    AUTO(json_t) *record = NULL;
    AUTO(json_t) *nothing = json_object();
    Marks marks = marks_for(u, u->package->digest, 1);
    if (catalog_create(nbi, u->package->kind, &u->archive, &marks, &uuid, error) < 0 ||
        fetch(u, nbi, uuid, &record, error) < 0)
        return -1;
    if (!streq(u->live.id, u->package->id))
        return delete_misread(u, nbi, error);
    return finish(u, nbi, nothing, error);
}

/* OSM judges the merged record, so a stale key can get a sound archive refused: a dropped VDU still
 * wants its cloud-init file. An edit can drop the key first, and fails if the descriptor is at
 * fault. Keeps the refusal in `error` unless the edit helps. */
static int replace_after_edit(Upload *u, Nbi *nbi, const Descriptor *descriptor,
                              const json_t *stale, const Marks *marks, Error *error)
{
    Error edit_error;
    AUTO(json_t) *patch = whole_patch(descriptor, stale);
    if (catalog_edit(nbi, u->live.kind, u->live.uuid, patch, marks, &edit_error) == 0)
        return catalog_replace(nbi, u->live.kind, u->live.uuid, &u->archive, marks, error);
    if (edit_error.code != ERROR_INVALID)
        *error = edit_error;
    return -1;
}

static int replace(Upload *u, Nbi *nbi, const Descriptor *descriptor, const json_t *stale,
                   Error *error)
{
    bool has_stale = json_object_size(stale) > 0;
    Marks marks = marks_for(u, has_stale ? UNFINISHED : u->package->digest, u->live.revision + 1);
    if (catalog_replace(nbi, u->live.kind, u->live.uuid, &u->archive, &marks, error) == 0)
        return 0;
    if (has_stale && error->code == ERROR_INVALID && !catalog_refused_in_use(error))
        return replace_after_edit(u, nbi, descriptor, stale, &marks, error);
    return -1;
}

static int update(Upload *u, Nbi *nbi, Error *error)
{
    AUTO(Descriptor) *descriptor = NULL;
    AUTO(json_t) *before = NULL;
    AUTO(json_t) *after = NULL;
    if (package_descriptor(u->package, &descriptor, error) < 0 ||
        fetch(u, nbi, u->live.uuid, &before, error) < 0)
        return -1;
    if (!sync_action_uploads(upload_next_action(u)))
        return 0; /* another owner has taken it since the list was read */

    AUTO(json_t) *stale = compare_stale_keys(before, descriptor->body);
    if (u->sending != SEND_ARCHIVE) {
        AUTO(json_t) *patch =
            u->sending == SEND_RECORD ? whole_patch(descriptor, stale) : json_object();
        return edit(u, nbi, patch, error);
    }
    if (replace(u, nbi, descriptor, stale, error) < 0 ||
        fetch(u, nbi, u->live.uuid, &after, error) < 0)
        return -1;
    return finish(u, nbi, stale, error);
}

/* Whether OSM may now hold something other than what the write was based on. */
static bool is_in_doubt(const Error *error)
{
    return error->code == ERROR_NO_REPLY || error->code == ERROR_FAILED ||
           error->code == ERROR_EXISTS || error->code == ERROR_NOT_FOUND;
}

int upload_perform(Upload *u, Nbi *nbi, Error *error)
{
    for (int attempt = 0; sync_action_uploads(upload_next_action(u)); attempt++) {
        if (attempt == ATTEMPTS_MAX || (u->sending != SEND_ARCHIVE && !u->live.uuid))
            return -1;
        if ((u->live.uuid ? update(u, nbi, error) : create(u, nbi, error)) == 0)
            return 0;
        if (!is_in_doubt(error) || look_up(u, nbi, error) < 0)
            return -1;
    }
    return 0;
}
