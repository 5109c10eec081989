#include "reconcilers/osm/sync/action.h"

#include "base/text.h"

static const struct {
    const char *name, *done;
} names[] = {
    [SYNC_NONE] = {"none", "in sync"},        [SYNC_CREATE] = {"create", "created"},
    [SYNC_UPDATE] = {"update", "updated"},    [SYNC_ADOPT] = {"adopt", "adopted"},
    [SYNC_RESTORE] = {"restore", "restored"}, [SYNC_FOREIGN] = {"refuse", "refused"},
    [SYNC_REFRESH] = {"update", "updated"},   [SYNC_AMBIGUOUS] = {"refuse", "refused"},
};

SyncAction sync_action_for(const Owner *owner, const char *digest, const Record *live)
{
    if (!live)
        return SYNC_CREATE;
    if (live->duplicates)
        return SYNC_AMBIGUOUS;
    if (!*live->marks.owner || owner_takes_over(owner, live->marks.owner))
        return SYNC_ADOPT;
    if (!owner_has_mark(owner, live->marks.owner))
        return SYNC_FOREIGN;
    if (starts_with(live->marks.digest, STALE_MARK) &&
        streq(live->marks.digest + strlen(STALE_MARK), digest))
        return SYNC_REFRESH;
    if (!streq(live->marks.digest, digest))
        return SYNC_UPDATE;
    return live->revision && live->revision != live->marks.revision ? SYNC_RESTORE : SYNC_NONE;
}

bool sync_action_uploads(SyncAction action)
{
    return action != SYNC_NONE && action != SYNC_FOREIGN && action != SYNC_AMBIGUOUS;
}

const char *sync_action_name(SyncAction action)
{
    return names[action].name;
}

const char *sync_action_done_name(SyncAction action)
{
    return names[action].done;
}
