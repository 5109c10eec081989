#include "reconcilers/osm/instance/ns_create.h"

#include <string.h>

int ns_discard(Nbi *nbi, const char *id, Error *error)
{
    AUTO(char) *path = nbi_path(NS_INSTANCES, id, "");
    if (nbi_call(nbi, &(NbiCall){"DELETE", path}, NULL, error) == 0 ||
        error->code == ERROR_NOT_FOUND)
        return 0;
    if (error->status == 409)
        error->code = ERROR_CONFLICT;
    return fail_within(error, "cannot remove the undeployed record %s", id);
}

static bool is_older(const json_t *a, const json_t *b)
{
    double made_a = json_number_value(json_at(a, "create-time"));
    double made_b = json_number_value(json_at(b, "create-time"));
    return made_a != made_b ? made_a < made_b : strcmp(ns_id(a), ns_id(b)) < 0;
}

/* Succeeds once the record `id` is the only record of its name. Writers that meet agree on the
 * oldest record, whose maker deletes the others. */
static int make_only_record(Nbi *nbi, const char *name, const char *id, Error *error)
{
    AUTO(NsFacts) facts = {0};
    if (ns_list_by_name(&facts, nbi, name, error) < 0)
        return -1;
    const json_t *own = json_find(facts.undeployed, "_id", id);
    bool is_first = own && json_array_size(facts.same_name) == 0;
    JSON_EACH(record, facts.undeployed)
        is_first = is_first && !is_older(record, own);
    if (!is_first)
        return fail(error, ERROR_CONFLICT, "another writer is creating an instance of this name");

    /* The maker of a record that is newer than this list will see ours. */
    JSON_EACH(record, facts.undeployed)
        if (record != own && ns_discard(nbi, ns_id(record), error) < 0)
            return -1;
    return 0;
}

/* Deletes our own record, and keeps the error that led here. Should this fail, the next run finds
 * the record and deletes it. */
static int withdraw(Nbi *nbi, const char *id)
{
    Error ignored;
    (void)!ns_discard(nbi, id, &ignored);
    return -1;
}

int ns_create(Nbi *nbi, const json_t *request, json_t **ret, Error *error)
{
    AUTO(json_t) *created = NULL;
    if (nbi_call(nbi, &(NbiCall){"POST", NS_INSTANCES, request}, &created, error) < 0)
        return -1;
    const char *id = json_text_at(created, "id");
    if (!*id)
        return fail(error, ERROR_FAILED, "OSM did not say which instance it created");
    if (make_only_record(nbi, json_text_at(request, "nsName"), id, error) < 0)
        return withdraw(nbi, id);

    AUTO(char) *path = nbi_path(NS_INSTANCES, id, "/instantiate");
    AUTO(json_t) *accepted = NULL;
    if (nbi_call(nbi, &(NbiCall){"POST", path, request}, &accepted, error) == 0) {
        *ret = ns_answer(id, json_text_at(accepted, "id"));
        return 0;
    }
    if (error->code == ERROR_NOT_FOUND)
        error->code = ERROR_CONFLICT;
    return ns_is_in_doubt(error) || error->code == ERROR_FAILED ? -1 : withdraw(nbi, id);
}
