#include "reconcilers/osm/sync/prune.h"

#include "base/text.h"

void prune_done(Prune *prune)
{
    for (size_t i = 0; i < prune->count; i++)
        free(prune->items[i].obstacle);
    free(prune->items);
}

/* Packages are told apart by kind and id. */
static char *key_of(PackageKind kind, const char *id)
{
    return format("%s %s", package_kind_name(kind), id);
}

static json_t *keys_in(const Repository *repository)
{
    json_t *keys = json_object();
    for (size_t i = 0; i < repository->count; i++) {
        const Package *package = repository->packages[i];
        AUTO(char) *key = key_of(package->kind, text_or(package->id, ""));
        json_set_add(keys, key);
    }
    return keys;
}

/* Puts a record before the leftovers that it needs, filling the list from its end. `open` holds the
 * uuids that are still to be placed. */
static void place(Prune *prune, json_t *open, size_t *room, const Record *record)
{
    if (!record || json_object_del(open, record->uuid) < 0)
        return;
    for (PackageKind kind = 0; kind < PACKAGE_KINDS; kind++)
        JSON_EACH_MEMBER(id, line, record->needs[kind])
            place(prune, open, room, catalog_find(&prune->sync->catalog, kind, id));
    prune->items[--*room].record = record;
}

Prune prune_find(const Sync *sync)
{
    const Catalog *catalog = &sync->catalog;
    AUTO(json_t) *present = keys_in(sync->repository);
    AUTO(json_t) *open = json_object();
    ARRAY_EACH(r, catalog->records, catalog->count) {
        AUTO(char) *key = key_of(r->kind, r->id);
        if (owner_may_prune(&sync->options.owner, r->marks.owner) && !json_object_get(present, key))
            json_set_add(open, r->uuid);
    }

    size_t room = json_object_size(open);
    Prune prune = {sync, xcalloc(room, sizeof(Leftover)), room};
    ARRAY_EACH(record, catalog->records, catalog->count)
        place(&prune, open, &room, record);
    return prune;
}

static void add_need(json_t *needed, PackageKind kind, const char *id, const char *by)
{
    AUTO(char) *key = key_of(kind, id);
    json_object_set_new(needed, key, json_string(by));
}

static void add_needs(json_t *needed, const Record *record)
{
    for (PackageKind kind = 0; kind < PACKAGE_KINDS; kind++)
        JSON_EACH_MEMBER(id, line, record->needs[kind])
            add_need(needed, kind, id, record->id);
}

/* `{package: who needs it}`, for all that stays. The catalog is from before the uploads. */
static json_t *needs_of_others(const Prune *prune)
{
    const Sync *sync = prune->sync;
    json_t *needed = json_object();
    AUTO(json_t) *superseded = json_object();
    for (size_t i = 0; i < prune->count; i++)
        json_set_add(superseded, prune->items[i].record->uuid);

    ARRAY_EACH(item, sync->items, sync->count) {
        const Package *package = item->package;
        if (item->upload.live.uuid && (sync_item_succeeded(item) || item->state == ITEM_PENDING))
            json_set_add(superseded, item->upload.live.uuid);
        for (size_t i = 0; i < package->dependency_count; i++)
            add_need(needed, package->dependencies[i].kind, package->dependencies[i].id,
                     package->id);
    }
    ARRAY_EACH(service, sync->repository->services.items, sync->repository->services.count)
        add_need(needed, PACKAGE_NSD, json_text_at(service->spec, "nsdName"), service->name);
    for (size_t i = 0; i < sync->catalog.count; i++)
        if (!json_object_get(superseded, sync->catalog.records[i].uuid))
            add_needs(needed, &sync->catalog.records[i]);
    return needed;
}

/* A package that could not be created may be a leftover's successor, or have a mistyped id. */
static const SyncItem *first_not_created(const Sync *sync, PackageKind kind)
{
    ARRAY_EACH(item, sync->items, sync->count)
        if (item->package->kind == kind && !item->upload.live.uuid && item->state != ITEM_PENDING)
            return item;
    return NULL;
}

static int find_obstacle(const Prune *prune, Leftover *leftover, const json_t *needed,
                         const json_t *ending, Error *error)
{
    const Record *record = leftover->record;
    const SyncItem *missing = first_not_created(prune->sync, record->kind);
    AUTO(char) *key = key_of(record->kind, record->id);
    AUTO(json_t) *users = NULL;
    if (json_object_get(needed, key))
        leftover->obstacle = format("%s needs it", json_text(json_object_get(needed, key)));
    else if (missing)
        leftover->obstacle = format("%s, which may be its successor, is not in OSM yet: %s",
                                    package_label(missing->package), missing->message);
    else if (catalog_users(prune->sync->nbi, record, &users, error) < 0)
        return -1;

    JSON_EACH(user, users)
        if (!leftover->obstacle && !json_contains(ending, json_text(user)))
            leftover->obstacle = format("in use by the instance %s", json_text(user));
    return 0;
}

int prune_check(Prune *prune, const json_t *ending, Error *error)
{
    AUTO(json_t) *needed = prune->count ? needs_of_others(prune) : NULL;
    for (size_t i = 0; i < prune->count; i++) {
        if (find_obstacle(prune, &prune->items[i], needed, ending, error) < 0)
            return -1;
        if (prune->items[i].obstacle)
            add_needs(needed, prune->items[i].record);
    }
    return 0;
}

/* Another owner may have taken it over while the sync's uploads ran. */
static int delete_if_ours(const Sync *sync, Leftover *leftover, Error *error)
{
    const Record *record = leftover->record;
    AUTO(json_t) *json = NULL;
    if (catalog_get(sync->nbi, record->kind, record->uuid, &json, error) < 0)
        return -1;
    AUTO(Record) fresh = record_make(record->kind, json);
    if (!owner_may_prune(&sync->options.owner, fresh.marks.owner))
        return 0;
    if (catalog_delete(sync->nbi, record->kind, record->uuid, error) < 0)
        return -1;
    leftover->deleted = true;
    return 0;
}

int prune_run(Prune *prune, Error *error)
{
    if (prune_check(prune, NULL, error) < 0)
        return -1;
    ARRAY_EACH(leftover, prune->items, prune->count) {
        Error problem;
        if (leftover->obstacle || delete_if_ours(prune->sync, leftover, &problem) == 0 ||
            problem.code == ERROR_NOT_FOUND)
            continue;
        if (problem.code != ERROR_INVALID) {
            *error = problem;
            return fail_within(error, "cannot delete %s", leftover->record->id);
        }
        leftover->obstacle = xstrdup(problem.message);
    }
    return 0;
}

const Leftover *prune_first_obstacle(const Prune *prune)
{
    for (size_t i = 0; i < prune->count; i++)
        if (prune->items[i].obstacle)
            return &prune->items[i];
    return NULL;
}
