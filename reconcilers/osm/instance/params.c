#include "reconcilers/osm/instance/params.h"

#include "base/text.h"
#include "reconcilers/osm/helm/encoding.h"
#include "reconcilers/osm/instance/layout.h"

#define FOR_NS "additionalParamsForNs"
#define MEMBERS "additionalParamsForVnf"
#define FOR_VDUS "additionalParamsForVdu"

#define WHERE_VALUES_GO                                                                            \
    "Helm values go in the KDU's params, and valuesFrom needs that KDU to be among kdus"

static void add_placeholders(json_t *names, const json_t *node)
{
    const char *text = json_text(node);
    if (starts_with(text, "<") && ends_with(text, ">"))
        json_object_setn_new(names, text + 1, strlen(text) - 2, json_true());
    JSON_EACH_MEMBER(key, member, node)
        add_placeholders(names, member);
    JSON_EACH(item, node)
        add_placeholders(names, item);
}

static json_t *usage_of(const json_t *descriptor, bool only_kdus)
{
    json_t *names = json_object();
    add_placeholders(names, descriptor);
    return json_pack("{so sb}", "names", names, "onlyKdus", only_kdus);
}

/* {ns, members: {index: …}}, each as usage_of gives it. */
json_t *params_usage(const json_t *nsd, const json_t *vnfds)
{
    AUTO(json_t) *ids = layout_members(nsd);
    AUTO(json_t) *by_id = json_object();
    JSON_EACH_MEMBER(key, value, vnfds)
        json_object_set_new(by_id, key,
                            usage_of(value, json_array_size(json_at(value, "kdu")) > 0 &&
                                                json_array_size(json_at(value, "vdu")) == 0));

    json_t *members = json_object();
    bool only_kdus = json_object_size(ids) > 0;
    JSON_EACH_MEMBER(key, value, ids) {
        json_t *usage = json_object_get(by_id, json_text(value));
        json_object_set(members, key, usage);
        only_kdus &= json_bool_at(usage, "onlyKdus");
    }
    return json_pack("{so so}", "ns", usage_of(nsd, only_kdus), "members", members);
}

static const json_t *member_usage(const json_t *usage, const char *index)
{
    return json_object_get(json_at(usage, "members"), index);
}

static bool is_named(const json_t *usage, const char *name)
{
    return json_object_get(json_at(usage, "names"), name);
}

/* The name of a parameter that nothing reads, or NULL. */
static const char *first_unused(const json_t *usage, const json_t *params)
{
    JSON_EACH_MEMBER(name, value, params)
        if (json_bool_at(usage, "onlyKdus") && !is_named(usage, name))
            return name;
    return NULL;
}

int params_check_used(const json_t *usage, const NsDesired *desired, Error *error)
{
    const char *name = first_unused(json_at(usage, "ns"), json_at(desired->config, FOR_NS));
    if (name)
        return fail(error, ERROR_INVALID,
                    "nothing would read %s of " FOR_NS
                    ", since the nsd %s has only KDUs; " WHERE_VALUES_GO,
                    name, desired->nsd);

    JSON_EACH(member, json_at(desired->config, MEMBERS)) {
        const char *index = json_text_at(member, "member-vnf-index");
        const json_t *own = member_usage(usage, index);
        name = first_unused(own, json_at(member, "additionalParams"));
        if (name)
            return fail(error, ERROR_INVALID,
                        "nothing would read %s of additionalParams, since the member %s has only "
                        "KDUs; " WHERE_VALUES_GO,
                        name, index);
        if (json_bool_at(own, "onlyKdus") && json_array_size(json_at(member, FOR_VDUS)) > 0)
            return fail(error, ERROR_INVALID,
                        "nothing would read " FOR_VDUS
                        ", since the member %s has only KDUs; " WHERE_VALUES_GO,
                        index);
    }
    return 0;
}

int params_check_shared(const json_t *usage, const NsDesired *desired, Error *error)
{
    JSON_EACH(kdu, desired->kdus) {
        const char *index = json_text_at(kdu, "memberIndex");
        JSON_EACH_MEMBER(name, value, json_at(kdu, "params"))
            if (is_named(member_usage(usage, index), name) && helm_value_needs_encoding(value))
                return fail(error, ERROR_INVALID,
                            "%s of the KDU %s holds text that Helm would get as a number or a "
                            "boolean, and OSM cannot give that both to Helm and to a primitive; "
                            "rename <%s> in the vnfd",
                            name, json_text_at(kdu, "name"), name);
    }
    return 0;
}

static void drop_unused(const json_t *usage, json_t *parent, const char *key)
{
    json_t *params = json_at(parent, key);
    for (const char *name; (name = first_unused(usage, params));)
        json_object_del(params, name);
    if (json_bool_at(usage, "onlyKdus") && json_object_size(params) == 0)
        json_object_del(parent, key);
}

void params_drop_unused(const json_t *usage, json_t *config)
{
    drop_unused(json_at(usage, "ns"), config, FOR_NS);
    JSON_EACH(member, json_at(config, MEMBERS)) {
        const json_t *own = member_usage(usage, json_text_at(member, "member-vnf-index"));
        drop_unused(own, member, "additionalParams");
        if (json_bool_at(own, "onlyKdus"))
            json_object_del(member, FOR_VDUS);
    }
    ns_config_extract_kdus(config, NULL); /* which drops the members that are left with nothing */
}
