#include "reconcilers/osm/sync/step.h"

#include "base/text.h"

static const struct {
    const char *name, *done;
} names[] = {
    [STEP_NONE] = {"none", "in sync"},        [STEP_CREATE] = {"create", "created"},
    [STEP_UPDATE] = {"update", "updated"},    [STEP_ADOPT] = {"adopt", "adopted"},
    [STEP_RESTORE] = {"restore", "restored"}, [STEP_FOREIGN] = {"refuse", "refused"},
    [STEP_REFRESH] = {"update", "updated"},   [STEP_AMBIGUOUS] = {"refuse", "refused"},
};

Step step_next(const Owner *owner, const char *digest, const Record *live)
{
    if (!live)
        return STEP_CREATE;
    if (live->twins)
        return STEP_AMBIGUOUS;
    if (!*live->marks.owner || owner_takes_over(owner, live->marks.owner))
        return STEP_ADOPT;
    if (!owner_has_mark(owner, live->marks.owner))
        return STEP_FOREIGN;
    if (starts_with(live->marks.digest, STALE_MARK) &&
        streq(live->marks.digest + strlen(STALE_MARK), digest))
        return STEP_REFRESH;
    if (!streq(live->marks.digest, digest))
        return STEP_UPDATE;
    return live->revision && live->revision != live->marks.revision ? STEP_RESTORE : STEP_NONE;
}

bool step_uploads(Step step)
{
    return step != STEP_NONE && step != STEP_FOREIGN && step != STEP_AMBIGUOUS;
}

const char *step_name(Step step)
{
    return names[step].name;
}

const char *step_done_name(Step step)
{
    return names[step].done;
}

/* Lists are replaced whole, so only mappings can hold anything stale. */
static json_t *stale_in(const json_t *stored, const json_t *written)
{
    json_t *patch = json_object(), *value;
    const char *key;
    json_object_foreach((json_t *)stored, key, value) {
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

json_t *step_stale_keys(const json_t *record, const json_t *descriptor)
{
    json_t *patch = stale_in(record, descriptor), *value;
    const char *key;
    void *next;
    json_object_foreach_safe(patch, next, key, value)
        if (is_bookkeeping(key))
            json_object_del(patch, key);
    return patch;
}
