#include "reconcilers/osm/instance/desired.h"

#include "base/redact.h"
#include "base/text.h"
#include "base/yaml/yaml.h"
#include "reconcilers/osm/helm/encoding.h"
#include "reconcilers/osm/helm/values.h"
#include "reconcilers/osm/package/descriptor.h"

#define NAME_LENGTH_MAX 255
#define MEMBERS "additionalParamsForVnf"
#define MEMBER_INDEX "member-vnf-index"

void ns_desired_done(NsDesired *desired)
{
    json_decref(desired->config);
    json_decref(desired->kdus);
    json_decref(desired->secrets);
}

json_t *ns_find_kdu(const json_t *kdus, const char *member, const char *name)
{
    JSON_EACH(kdu, kdus)
        if (streq(json_text_at(kdu, "memberIndex"), member) &&
            streq(json_text_at(kdu, "name"), name))
            return kdu;
    return NULL;
}

static json_t *kdu_for(json_t *kdus, const char *member, const char *name)
{
    if (!ns_find_kdu(kdus, member, name))
        json_array_append_new(
            kdus, json_pack("{ss ss s{}}", "memberIndex", member, "name", name, "params"));
    return ns_find_kdu(kdus, member, name);
}

json_t *ns_extract_upgrade_options(json_t *values)
{
    static const char *const keys[] = {"kdu_model", "kdu_atomic_upgrade", "kdu_reset_values",
                                       "kdu_reuse_values", "kdu_reset_then_reuse_values"};
    json_t *options = json_object();
    for (size_t i = 0; i < COUNT(keys); i++) {
        AUTO(char) *text = descriptor_scalar_text(json_object_get(values, keys[i]));
        json_put_text(options, keys[i], text);
        json_object_del(values, keys[i]);
    }
    return options;
}

/* Drops the items of a list that have nothing but their name, which OSM refuses. */
static void drop_bare_items(json_t *parent, const char *key)
{
    json_t *list = json_object_get(parent, key);
    for (size_t i = json_array_size(list); i-- > 0;)
        if (json_object_size(json_array_get(list, i)) == 1)
            json_array_remove(list, i);
    if (json_is_array(list) && json_array_size(list) == 0)
        json_object_del(parent, key);
}

void ns_config_extract_kdus(json_t *config, json_t *kdus)
{
    JSON_EACH(member, json_at(config, MEMBERS)) {
        JSON_EACH(entry, json_at(member, "additionalParamsForKdu")) {
            if (kdus) {
                json_t *kdu = kdu_for(kdus, json_text_at(member, MEMBER_INDEX),
                                      json_text_at(entry, "kdu_name"));
                values_merge(json_at(kdu, "params"), json_at(entry, "additionalParams"));
                json_put_text(kdu, "model", json_text_at(entry, "kdu_model"));
            }
            json_object_del(entry, "additionalParams");
            json_object_del(entry, "kdu_model");
        }
        drop_bare_items(member, "additionalParamsForKdu");
    }
    drop_bare_items(config, MEMBERS);
}

/* OSM wants these as strings, and people write them as numbers. */
static void quote_member_indexes(json_t *config)
{
    static const char *const lists[] = {MEMBERS, "vnf"};
    for (size_t i = 0; i < COUNT(lists); i++)
        JSON_EACH(member, json_at(config, lists[i])) {
            AUTO(char) *index = descriptor_scalar_text(json_at(member, MEMBER_INDEX));
            json_put_text(member, MEMBER_INDEX, index);
        }
}

static int take_config(NsDesired *desired, Error *error)
{
    static const char *const own[] = {"nsName", "nsdId", "vimAccountId", "nsDescription"};
    json_t *config = desired->config;
    values_merge(config, json_at(desired->spec, "config"));
    for (size_t i = 0; i < COUNT(own); i++)
        if (json_at(config, own[i]))
            return fail(error, ERROR_INVALID, "config may not set %s", own[i]);
    if (json_at(config, MEMBERS) && !json_is_array(json_at(config, MEMBERS)))
        return fail(error, ERROR_INVALID, "config." MEMBERS " must be a list");
    JSON_EACH(member, json_at(config, MEMBERS))
        JSON_EACH(entry, json_at(member, "additionalParamsForKdu"))
            if (json_at(entry, "additionalParams") &&
                !json_is_object(json_at(entry, "additionalParams")))
                return fail(error, ERROR_INVALID, "a KDU's additionalParams must be a mapping");

    if (json_array_size(json_at(desired->spec, "sshKeys")))
        json_put(config, "ssh_keys", json_deep_copy(json_at(desired->spec, "sshKeys")));
    quote_member_indexes(config);
    ns_config_extract_kdus(config, desired->kdus);
    return 0;
}

static int take_kdus(NsDesired *desired, Error *error)
{
    const json_t *all = json_at(desired->spec, "kdus");
    JSON_EACH(given, all) {
        const char *member = json_text_at(given, "memberIndex"),
                   *name = json_text_at(given, "name");
        if (ns_find_kdu(all, member, name) != given)
            return fail(error, ERROR_INVALID, "the KDU %s of %s is given twice", name, member);
        json_t *kdu = kdu_for(desired->kdus, member, name);
        values_merge(json_at(kdu, "params"), json_at(given, "params"));
        json_put_text(kdu, "chartVersion", json_text_at(given, "chartVersion"));
    }
    JSON_EACH(kdu, desired->kdus)
        if (helm_values_check(json_at(kdu, "params"), NULL, false, error) < 0)
            return fail_within(error, "the values of the KDU %s", json_text_at(kdu, "name"));
    return 0;
}

json_t *ns_config_entry(json_t *parent, const char *list, const char *key, const char *name)
{
    json_t *entries = json_ensure_array(parent, list);
    if (!json_find(entries, key, name))
        json_array_append_new(entries, json_pack("{ss}", key, name));
    return json_find(entries, key, name);
}

/* The parameters of a member, or with "" of the whole instance. */
static json_t *params_of(json_t *config, const char *member)
{
    json_t *holder = *member ? ns_config_entry(config, MEMBERS, MEMBER_INDEX, member) : config;
    const char *key = *member ? "additionalParams" : "additionalParamsForNs";
    json_t *given = json_at(holder, key);
    return given && !json_is_null(given) ? given : json_ensure_object(holder, key);
}

/* The mapping that one of `valuesFrom` adds to. */
static int find_target(NsDesired *desired, const json_t *source, json_t **ret_borrowed,
                       Error *error)
{
    const char *member = json_text_at(source, "memberIndex"), *name = json_text_at(source, "kdu");
    size_t count = 0;
    JSON_EACH(kdu, desired->kdus)
        if (streq(text_or(member, json_text_at(kdu, "memberIndex")),
                  json_text_at(kdu, "memberIndex")) &&
            streq(text_or(name, json_text_at(kdu, "name")), json_text_at(kdu, "name"))) {
            *ret_borrowed = json_at(kdu, "params");
            count++;
        }

    if (count > 1)
        return fail(error, ERROR_INVALID, "it fits several KDUs; give kdu and memberIndex");
    if (count == 0 && *name)
        return fail(error, ERROR_INVALID, "the KDU %s is not among kdus", name);
    if (count == 0)
        *ret_borrowed = params_of(desired->config, member);
    if (!json_is_object(*ret_borrowed))
        return fail(error, ERROR_INVALID, "the additional parameters in config are not a mapping");
    return 0;
}

static int decode_secret(const json_t *bytes, const char *path, json_t **ret, Error *error)
{
    if (*path) {
        /* `kubectl create secret --from-file` keeps a line break that one line was not meant to
         * have. */
        const char *text = json_text(bytes);
        size_t size = json_string_length(bytes), line = strcspn(text, "\r\n");
        bool one_line = line + strspn(text + line, "\r\n") == size;
        json_t *string = strlen(text) == size ? json_stringn(text, one_line ? line : size) : NULL;
        if (!string)
            return fail(error, ERROR_INVALID, "it is not UTF-8 text");
        *ret = json_object();
        values_put(*ret, path, string);
        return 0;
    }

    if (yaml_read_mapping(json_text(bytes), json_string_length(bytes), ret, error) < 0)
        return fail_within(error, "without a targetPath it must be a YAML mapping");
    return 0;
}

static bool is_for_helm(const NsDesired *desired, const json_t *target)
{
    JSON_EACH(kdu, desired->kdus)
        if (json_at(kdu, "params") == target)
            return true;
    return false;
}

static int take_secret(NsDesired *desired, const json_t *source, SecretReader *read, void *data,
                       Error *error)
{
    const char *name = json_text_at(source, "secretKeyRef.name");
    const char *key = json_text_at(source, "secretKeyRef.key");
    json_t *target = NULL;
    AUTO(json_t) *bytes = NULL;
    AUTO(json_t) *values = NULL;
    if (read && read(data, name, key, &bytes, error) < 0)
        return -1;
    if (find_target(desired, source, &target, error) < 0 ||
        (read && decode_secret(bytes, json_text_at(source, "targetPath"), &values, error) < 0) ||
        (is_for_helm(desired, target) && helm_values_check(values, NULL, true, error) < 0))
        return fail_within(error, "valuesFrom: the key %s of Secret %s", key, name);

    secrets_add(desired->secrets, values);
    values_merge(target, values);
    return 0;
}

static int check_name(const char *name, Error *error)
{
    if (!*name || strlen(name) > NAME_LENGTH_MAX || strpbrk(name, ",;()'\"\n"))
        return fail(error, ERROR_INVALID,
                    "OSM takes a name of 1 to %d characters, without , ; ( ) or quotes",
                    NAME_LENGTH_MAX);
    return 0;
}

int ns_desired_make(NsDesired *desired, const json_t *spec, SecretReader *read, void *data,
                    Error *error)
{
    *desired = (NsDesired){spec,
                           json_text_at(spec, "nsName"),
                           json_text_at(spec, "nsdName"),
                           json_text_at(spec, "vimAccountName"),
                           json_object(),
                           json_array(),
                           json_array()};
    if (check_name(desired->name, error) < 0 || take_config(desired, error) < 0 ||
        take_kdus(desired, error) < 0)
        return -1;

    if (json_array_size(json_at(spec, "valuesFrom")) > NS_SECRETS_MAX)
        return fail(error, ERROR_INVALID, "valuesFrom has more than %d items", NS_SECRETS_MAX);
    JSON_EACH(source, json_at(spec, "valuesFrom"))
        if (take_secret(desired, source, read, data, error) < 0)
            return -1;

    /* OSM Ops' users pin a chart by putting kdu_model among the values. */
    JSON_EACH(kdu, desired->kdus) {
        AUTO(json_t) *options = ns_extract_upgrade_options(json_at(kdu, "params"));
        json_put_text(kdu, "atomic", json_text_at(options, "kdu_atomic_upgrade"));
        if (json_at(options, "kdu_model"))
            json_put_text(kdu, "model", json_text_at(options, "kdu_model"));
    }
    return 0;
}
