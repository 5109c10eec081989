#include "reconcilers/osm/instance/ns_request.h"

#include "base/text.h"
#include "reconcilers/osm/helm/encoding.h"
#include "reconcilers/osm/helm/values.h"
#include "reconcilers/osm/instance/layout.h"
#include "reconcilers/osm/instance/params.h"

#define MEMBERS "additionalParamsForVnf"

static int find_vim(const NsFacts *facts, const char *name, json_t **ret_borrowed, Error *error)
{
    *ret_borrowed = json_object_get(facts->vims, name);
    return *ret_borrowed ? 0 : fail(error, ERROR_NOT_FOUND, "OSM has no VIM account %s", name);
}

/* A network may be named for each VIM account. */
static int resolve_networks(json_t *link, const char *key, const NsFacts *facts, Error *error)
{
    AUTO(json_t) *by_id = json_object();
    json_t *id;
    JSON_EACH_MEMBER(name, network, json_at(link, key)) {
        if (find_vim(facts, name, &id, error) < 0)
            return -1;
        json_object_set(by_id, json_text(id), network);
    }
    if (json_object_size(by_id))
        json_put(link, key, TAKE(by_id));
    return 0;
}

/* Puts ids in place of the VIM accounts' names, as osmclient does. */
static int resolve_config(const NsDesired *desired, const NsFacts *facts, json_t **ret,
                          Error *error)
{
    AUTO(json_t) *config = json_deep_copy(desired->config);
    JSON_EACH(link, json_at(config, "vld"))
        if (resolve_networks(link, "vim-network-name", facts, error) < 0 ||
            resolve_networks(link, "vim-network-id", facts, error) < 0)
            return -1;

    JSON_EACH(member, json_at(config, "vnf")) {
        json_t *id;
        if (!json_at(member, "vim_account"))
            continue;
        if (find_vim(facts, json_text_at(member, "vim_account"), &id, error) < 0)
            return -1;
        json_put(member, "vim_account", NULL);
        json_put(member, "vimAccountId", json_incref(id));
    }
    *ret = TAKE(config);
    return 0;
}

static void add_kdu(json_t *request, const json_t *kdu, const json_t *layout)
{
    const char *index = json_text_at(kdu, "memberIndex"), *name = json_text_at(kdu, "name");
    const json_t *params = json_at(kdu, "params");
    const char *chart = json_text(json_object_get(json_object_get(layout, index), name));
    AUTO(char) *model = layout_model(kdu, chart);
    if (!model && json_object_size(params) == 0)
        return;

    json_t *member = ns_config_entry(request, MEMBERS, "member-vnf-index", index);
    json_t *entry = ns_config_entry(member, "additionalParamsForKdu", "kdu_name", name);
    json_put_text(entry, "kdu_model", model);
    if (json_object_size(params))
        json_put(entry, "additionalParams",
                 *chart ? helm_values_encode(params, HELM_INSTALL) : json_deep_copy(params));
}

int ns_request_make(const NsDesired *desired, const NsFacts *facts, const char *owner, json_t **ret,
                    Error *error)
{
    AUTO(json_t) *layout = layout_of_descriptors(facts->nsd, facts->vnfds);
    AUTO(json_t) *usage = params_usage(facts->nsd, facts->vnfds);
    AUTO(json_t) *request = NULL;
    json_t *vim;
    if (layout_check(layout, desired, error) < 0 || params_check_used(usage, desired, error) < 0 ||
        params_check_shared(usage, desired, error) < 0 ||
        find_vim(facts, desired->vim, &vim, error) < 0 ||
        resolve_config(desired, facts, &request, error) < 0)
        return -1;

    AUTO(char) *description =
        owner_mark_description(json_text_at(desired->spec, "description"), owner);
    json_put_text(request, "nsName", desired->name);
    json_put_text(request, "nsDescription", description);
    json_put_text(request, "nsdId", ns_id(facts->nsd));
    json_put_text(request, "vimAccountId", json_text(vim));
    JSON_EACH(kdu, desired->kdus)
        add_kdu(request, kdu, layout);
    *ret = TAKE(request);
    return 0;
}

static void decode_at(json_t *parent, const char *key)
{
    if (json_at(parent, key))
        json_put(parent, key, helm_values_decode(json_at(parent, key)));
}

/* The config that the instance was created with. OSM keeps it in three places. */
static json_t *config_of(const NsFacts *facts)
{
    const json_t *creation = json_find(facts->operations, "lcmOperationType", "instantiate");
    const json_t *members = json_at(creation, "operationParams." MEMBERS);
    json_t *config = json_object();
    values_merge(config, json_at(facts->instance, "instantiate_params"));
    json_put(config, "additionalParamsForNs",
             helm_values_decode(json_at(facts->instance, "additionalParamsForNs")));
    json_put(config, MEMBERS,
             json_is_string(members) ? json_read(json_text(members), json_string_length(members), 0)
                                     : json_deep_copy(members));

    JSON_EACH(member, json_at(config, MEMBERS)) {
        decode_at(member, "additionalParams");
        JSON_EACH(vdu, json_at(member, "additionalParamsForVdu"))
            decode_at(vdu, "additionalParams");
    }
    ns_config_extract_kdus(config, NULL);
    return config;
}

static int compare_config(const json_t *wanted, const json_t *actual, json_t *lenient, Error *error)
{
    /* OSM adds keys of its own, so only these can be told to have been given. */
    static const char *const given[] = {
        "vld", "vnf", "ssh_keys", "additionalParamsForNs", MEMBERS, "k8s-namespace"};
    const char *changed = NULL;
    JSON_EACH_MEMBER(key, value, wanted)
        if (!json_is_null(value) && !values_cover(json_object_get(actual, key), value))
            changed = key;

    for (size_t i = 0; i < COUNT(given) && !changed; i++) {
        const json_t *value = json_at(actual, given[i]);
        if (json_is_null(value) || values_cover(json_at(wanted, given[i]), value))
            continue;
        if (lenient)
            json_array_append_new(lenient, json_string(given[i]));
        else
            changed = given[i];
    }
    if (!changed)
        return 0;
    bool keys = streq(changed, "ssh_keys");
    return fail(error, ERROR_INVALID, "OSM cannot change %s%s of a running instance",
                keys ? "" : "config.", keys ? "sshKeys" : changed);
}

int ns_request_compare(const NsDesired *desired, const NsFacts *facts, json_t *lenient,
                       Error *error)
{
    const char *nsd = json_text_at(facts->instance, "nsd-ref");
    if (!streq(nsd, desired->nsd))
        return fail(error, ERROR_INVALID, "OSM cannot move an instance from the nsd %s to %s", nsd,
                    desired->nsd);
    if (!json_equal(json_object_get(facts->vims, desired->vim),
                    json_at(facts->instance, "datacenter")))
        return fail(error, ERROR_INVALID, "OSM cannot move an instance to the VIM account %s",
                    desired->vim);

    AUTO(json_t) *wanted = NULL;
    AUTO(json_t) *actual = config_of(facts);
    if (resolve_config(desired, facts, &wanted, error) < 0)
        return -1;

    /* So that misplaced values can be moved without a new instance. */
    AUTO(json_t) *usage = params_usage(facts->nsd, facts->vnfds);
    params_drop_unused(usage, wanted);
    params_drop_unused(usage, actual);
    return compare_config(wanted, actual, lenient, error);
}
