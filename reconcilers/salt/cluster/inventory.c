#include "reconcilers/salt/cluster/inventory.h"

#include <arpa/inet.h>

#include "base/text.h"
#include "reconcilers/salt/cluster/release.h"

#define NAME_LENGTH_MAX 253
#define FIELD_MAX 64

bool is_control_plane(const json_t *node)
{
    return streq(json_text_at(node, "role"), "control-plane");
}

bool has_known_role(const json_t *node)
{
    return is_control_plane(node) || streq(text_or(json_text_at(node, "role"), "worker"), "worker");
}

bool is_node_name(const char *text)
{
    size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789.-");
    return length > 0 && length <= NAME_LENGTH_MAX && !text[length] && !strchr(".-", *text);
}

bool is_ip_address(const char *text)
{
    struct in6_addr address;
    return inet_pton(AF_INET, text, &address) == 1 || inet_pton(AF_INET6, text, &address) == 1;
}

static size_t count_with_id(const json_t *nodes, const char *machine_id)
{
    size_t count = 0;
    JSON_EACH(node, nodes)
        count += streq(json_text_at(node, "machineID"), machine_id);
    return count;
}

/* Cloned machines share an id. Then none is matched, since a guess could reset the wrong one. */
static void match_minion(json_t *node, const json_t *report, const json_t *known)
{
    const char *machine_id = json_text_at(node, "machineID"), *found = NULL;
    if (!*machine_id || count_with_id(json_at(report, "nodes"), machine_id) > 1)
        return;

    json_t *minions = json_at(report, "minions");
    JSON_EACH_MEMBER(id, minion, minions)
        if (streq(json_text_at(minion, "machineID"), machine_id)) {
            if (found)
                return;
            found = id;
        }

    /* A minion that answers with another id has been reinstalled, and is no longer this node. */
    const char *earlier = json_text_at(json_find(known, "machineID", machine_id), "minion");
    if (!found && (!*earlier || json_object_get(minions, earlier)))
        return;
    json_put(node, "minion", json_clean_string(found ?: earlier, NAME_LENGTH_MAX));
    json_put(node, "responding", json_boolean(found));
}

static json_t *read_node(const json_t *listed)
{
    const char *version = json_text_at(listed, "version");
    const char *address = json_text_at(listed, "address");
    json_t *node =
        json_pack("{ss ss so so sb sb}", "name", json_text_at(listed, "name"), "role",
                  is_control_plane(listed) ? "control-plane" : "worker", "version",
                  json_clean_string(version + (*version == 'v'), FIELD_MAX), "machineID",
                  json_clean_string(json_text_at(listed, "machineID"), FIELD_MAX), "ready",
                  json_bool_at(listed, "ready"), "cordoned", json_bool_at(listed, "cordoned"));
    json_put_text(node, "address", is_ip_address(address) ? address : NULL);
    json_put(node, "upgrading", json_bool_at(listed, "upgrading") ? json_true() : NULL);
    return node;
}

static int compare_nodes(const json_t *a, const json_t *b)
{
    if (is_control_plane(a) != is_control_plane(b))
        return is_control_plane(a) ? -1 : 1;
    return strverscmp(json_text_at(a, "name"), json_text_at(b, "name"));
}

int inventory_read(const json_t *report, const json_t *known, json_t **ret, Error *error)
{
    const json_t *listing = json_at(report, "nodes");
    if (!json_is_array(listing))
        return fail(error, ERROR_INVALID, "cannot list the nodes: %s",
                    text_or(json_text_at(report, "error"), "Salt returned no list"));
    if (json_array_size(listing) > CLUSTER_NODES_MAX)
        return fail(error, ERROR_INVALID, "the cluster has more than %d nodes", CLUSTER_NODES_MAX);

    AUTO(json_t) *nodes = json_array();
    JSON_EACH(listed, listing) {
        if (!is_node_name(json_text_at(listed, "name")))
            return fail(error, ERROR_INVALID, "the provider lists a node named \"%.253s\"",
                        json_text_at(listed, "name"));
        if (!has_known_role(listed))
            return fail(
                error, ERROR_INVALID,
                "the provider gives node %s the role \"%.64s\", not control-plane or worker",
                json_text_at(listed, "name"), json_text_at(listed, "role"));
        json_t *node = read_node(listed);
        match_minion(node, report, known);
        json_array_append_new(nodes, node);
    }
    *ret = json_sorted(nodes, NULL, compare_nodes);
    return 0;
}

const json_t *inventory_leader(const json_t *nodes, const json_t *leaving)
{
    const json_t *leader = NULL;
    JSON_EACH(node, nodes)
        if (is_control_plane(node) && json_bool_at(node, "responding") &&
            !json_find(leaving, "name", json_text_at(node, "name")) &&
            (!leader || json_bool_at(node, "ready") > json_bool_at(leader, "ready")))
            leader = node;
    return leader;
}

const char *inventory_lowest_version(const json_t *nodes, bool control_planes)
{
    const char *lowest = "";
    JSON_EACH(node, nodes) {
        const char *version = json_text_at(node, "version");
        if ((!control_planes || is_control_plane(node)) && release_is_known(release_of(version)) &&
            (!*lowest || release_compare(release_of(version), release_of(lowest)) < 0))
            lowest = version;
    }
    return lowest;
}
