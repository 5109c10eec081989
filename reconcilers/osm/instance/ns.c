#include "reconcilers/osm/instance/ns.h"

#include "base/text.h"
#include "reconcilers/osm/client/catalog.h"
#include "reconcilers/osm/instance/history.h"
#include "reconcilers/osm/instance/layout.h"

#define OPERATIONS "/nslcm/v1/ns_lcm_op_occs"
#define NSDS "/nsd/v1/ns_descriptors"
#define NEW_OWNER_KEY "lastopOwnerOf-"

void ns_facts_done(NsFacts *facts)
{
    json_decref(facts->undeployed);
    json_decref(facts->same_name);
    json_decref(facts->instance);
    json_decref(facts->operations);
    json_decref(facts->functions);
    json_decref(facts->nsd);
    json_decref(facts->vnfds);
    json_decref(facts->vims);
    free(facts->new_owner);
    *facts = (NsFacts){0};
}

const char *ns_id(const json_t *record)
{
    return json_text_at(record, "_id");
}

const json_t *ns_newest(const NsFacts *facts)
{
    return json_array_get(facts->operations, json_array_size(facts->operations) - 1);
}

/* An operation waits for those before it, so none of them outlasts one that has completed. */
const json_t *ns_running(const NsFacts *facts, Usec wall)
{
    const json_t *running = NULL;
    JSON_EACH(operation, facts->operations)
        if (history_succeeded(operation) || history_is_running(operation, wall))
            running = history_succeeded(operation) ? NULL : operation;
    return running;
}

static void add_if_outdated(json_t *ids, const json_t *record, const json_t *package)
{
    int64_t running = json_int_at(record, "revision");
    const char *id = json_text_at(package, "id");
    if (running && running < json_int_at(package, "_admin.revision") && !json_contains(ids, id))
        json_array_append_new(ids, json_string(id));
}

json_t *ns_outdated_packages(const NsFacts *facts)
{
    json_t *ids = json_array();
    if (streq(json_text_at(facts->instance, "nsd-id"), ns_id(facts->nsd)))
        add_if_outdated(ids, facts->instance, facts->nsd);
    JSON_EACH(function, facts->functions)
        add_if_outdated(ids, function,
                        json_object_get(facts->vnfds, json_text_at(function, "vnfd-ref")));
    return ids;
}

/* These filter the list, where absence is a successful reply. Reading an instance by its own path
 * would also make release 19 rewrite it and run `helm status` for each KDU. The filter is on `id`,
 * which repeats `_id`, since OSM treats a query for `_id` as that path. */
int ns_get_instance(Nbi *nbi, const char *id, json_t **ret, Error *error)
{
    return nbi_find(nbi, NS_INSTANCES, id, ret, error);
}

int ns_get_operation(Nbi *nbi, const char *id, json_t **ret, Error *error)
{
    return nbi_find(nbi, OPERATIONS, id, ret, error);
}

static int compare_times(const json_t *a, const json_t *b)
{
    return (json_number_value(a) > json_number_value(b)) -
           (json_number_value(a) < json_number_value(b));
}

/* OSM updates an instance before it ends the operation, so in this order the instance is never
 * behind its operations. */
static int gather_instance(NsFacts *facts, Nbi *nbi, const char *id, Error *error)
{
    AUTO(json_t) *operations = NULL;
    if (nbi_select(nbi, OPERATIONS, "nsInstanceId", id, &operations, error) < 0 ||
        nbi_select(nbi, "/nslcm/v1/vnf_instances", "nsr-id-ref", id, &facts->functions, error) <
            0 ||
        ns_get_instance(nbi, id, &facts->instance, error) < 0)
        return -1;
    facts->operations =
        facts->instance ? json_sorted(operations, "startTime", compare_times) : NULL;
    return 0;
}

static void add_vim(void *vims, const json_t *account)
{
    json_object_set_new(vims, json_text_at(account, "name"), json_string(ns_id(account)));
}

static int gather_packages(NsFacts *facts, Nbi *nbi, const char *nsd_id, Error *error)
{
    facts->vnfds = json_object();
    if (catalog_get_by_id(nbi, PACKAGE_NSD, nsd_id, &facts->nsd, error) < 0)
        return -1;

    AUTO(json_t) *members = layout_members(facts->nsd);
    JSON_EACH_MEMBER(index, id, members) {
        json_t *vnfd = NULL;
        if (!json_object_get(facts->vnfds, json_text(id)) &&
            catalog_get_by_id(nbi, PACKAGE_VNFD, json_text(id), &vnfd, error) < 0)
            return -1;
        if (vnfd)
            json_object_set_new(facts->vnfds, json_text(id), vnfd);
    }
    return 0;
}

/* Gives NULL if nobody has taken it over. `nsd` saves a request if it is the instance's. */
static int find_new_owner(Nbi *nbi, const json_t *instance, json_t *nsd, char **ret, Error *error)
{
    const char *uuid = json_text_at(instance, "nsd-id");
    AUTO(json_t) *record = streq(ns_id(nsd), uuid) ? json_incref(nsd) : NULL;
    if (!record && *uuid && catalog_get(nbi, PACKAGE_NSD, uuid, &record, error) < 0 &&
        error->code != ERROR_NOT_FOUND)
        return -1;
    AUTO(char) *path = format("_admin.userDefinedData." NEW_OWNER_KEY "%s", ns_id(instance));
    *ret = *json_text_at(record, path) ? xstrdup(json_text_at(record, path)) : NULL;
    return 0;
}

int ns_set_new_owner(Nbi *nbi, const json_t *instance, const char *owner, Error *error)
{
    AUTO(char) *path = nbi_path(NSDS, json_text_at(instance, "nsd-id"), "");
    AUTO(json_t) *patch =
        json_pack("{s{s+s}}", "userDefinedData", NEW_OWNER_KEY, ns_id(instance), owner);
    if (nbi_call(nbi, &(NbiCall){"PATCH", path, patch}, NULL, error) < 0)
        return fail_within(error, "cannot note the instance's new owner on its nsd");
    return 0;
}

int ns_list_by_name(NsFacts *facts, Nbi *nbi, const char *name, Error *error)
{
    AUTO(json_t) *records = NULL;
    if (nbi_select(nbi, NS_INSTANCES, "name", name, &records, error) < 0)
        return -1;
    facts->undeployed = json_array();
    facts->same_name = json_array();
    JSON_EACH(record, records) {
        AUTO(char) *owner = owner_mark_of(record);
        AUTO(json_t) *operations = NULL;
        bool is_idle = *owner && streq(json_text_at(record, "_admin.nsState"), "NOT_INSTANTIATED");
        if (is_idle &&
            nbi_select(nbi, OPERATIONS, "nsInstanceId", ns_id(record), &operations, error) < 0)
            return -1;
        bool undeployed = is_idle && json_array_size(operations) == 0;
        json_array_append(undeployed ? facts->undeployed : facts->same_name, record);
    }
    return 0;
}

int ns_gather(NsFacts *facts, Nbi *nbi, const char *name, const char *known_id, const char *nsd_id,
              Error *error)
{
    if (ns_list_by_name(facts, nbi, name, error) < 0)
        return -1;
    const json_t *chosen = json_array_size(facts->same_name) == 1
                               ? json_array_get(facts->same_name, 0)
                               : json_find(facts->same_name, "_id", known_id);
    if (chosen && gather_instance(facts, nbi, ns_id(chosen), error) < 0)
        return -1;

    facts->vims = nsd_id ? json_object() : NULL;
    if (nsd_id && (nbi_each(nbi, "/admin/v1/vim_accounts", add_vim, facts->vims, error) < 0 ||
                   gather_packages(facts, nbi, nsd_id, error) < 0))
        return -1;
    return find_new_owner(nbi, facts->instance, facts->nsd, &facts->new_owner, error);
}

static void add_new_owners(void *new_owners, const json_t *nsd)
{
    JSON_EACH_MEMBER(key, new_owner, json_at(nsd, "_admin.userDefinedData"))
        if (starts_with(key, NEW_OWNER_KEY))
            json_object_set(new_owners, key + strlen(NEW_OWNER_KEY), new_owner);
}

typedef struct {
    const Owner *owner;
    json_t *new_owners; /* by the instance's id */
    json_t *found;
} Owned;

static void add_if_owned(void *data, const json_t *instance)
{
    const Owned *owned = data;
    AUTO(char) *mark = owner_mark_of(instance);
    const char *new_owner = json_text(json_object_get(owned->new_owners, ns_id(instance)));
    if (*mark && owner_may_prune(owned->owner, text_or(new_owner, mark)))
        json_array_append_new(owned->found, json_pack("{ss ss}", "_id", ns_id(instance), "name",
                                                      json_text_at(instance, "name")));
}

int ns_list_owned(Nbi *nbi, const Owner *owner, json_t **ret, Error *error)
{
    AUTO(json_t) *new_owners = json_object();
    AUTO(json_t) *found = json_array();
    if (nbi_each(nbi, NSDS, add_new_owners, new_owners, error) < 0 ||
        nbi_each(nbi, NS_INSTANCES, add_if_owned, &(Owned){owner, new_owners, found}, error) < 0)
        return -1;
    *ret = TAKE(found);
    return 0;
}

json_t *ns_answer(const char *instance_id, const char *operation_id)
{
    return json_pack("{ss ss}", "instance", instance_id, "operation", operation_id);
}

int ns_act(Nbi *nbi, const json_t *instance, const json_t *request, json_t **ret, Error *error)
{
    AUTO(char) *path = nbi_path(NS_INSTANCES, ns_id(instance), "/action");
    AUTO(json_t) *reply = NULL;
    if (nbi_call(nbi, &(NbiCall){"POST", path, request}, &reply, error) < 0)
        return -1;
    *ret = ns_answer(ns_id(instance), json_text_at(reply, "id"));
    return 0;
}

/* Asked to terminate and delete what is not instantiated, release 19 says yes and does nothing. */
int ns_remove(Nbi *nbi, const json_t *instance, json_t **ret, Error *error)
{
    bool deployed = streq(json_text_at(instance, "_admin.nsState"), "INSTANTIATED");
    AUTO(char) *path = nbi_path(NS_INSTANCES, ns_id(instance), deployed ? "/terminate" : "");
    AUTO(json_t) *request = deployed ? json_pack("{sb}", "autoremove", true) : NULL;
    AUTO(json_t) *reply = NULL;
    if (nbi_call(nbi, &(NbiCall){deployed ? "POST" : "DELETE", path, request},
                 deployed ? &reply : NULL, error) < 0 &&
        error->code != ERROR_NOT_FOUND)
        return -1;
    *ret = ns_answer(ns_id(instance), json_text_at(reply, "id"));
    return 0;
}

int ns_cancel(Nbi *nbi, const char *operation_id, Error *error)
{
    AUTO(char) *path = nbi_path(OPERATIONS, operation_id, "/cancel");
    AUTO(json_t) *request = json_pack("{ss}", "cancelMode", "GRACEFUL");
    if (nbi_call(nbi, &(NbiCall){"POST", path, request}, NULL, error) == 0)
        return 0;
    return error->status == 404 || error->status == 405 || error->status == 409 ? 0 : -1;
}

/* Often at first, when stages are short and someone is watching. */
Usec ns_poll_delay(Usec age)
{
    return MIN(MAX(age / 20, 100 * MILLISECONDS), 5 * SECONDS);
}

bool ns_is_in_doubt(const Error *error)
{
    return error->code == ERROR_NO_REPLY || error->code == ERROR_CANCELLED;
}
