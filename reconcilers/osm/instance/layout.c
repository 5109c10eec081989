#include "reconcilers/osm/instance/layout.h"

#include "base/buf.h"
#include "base/text.h"
#include "reconcilers/osm/helm/chart.h"
#include "reconcilers/osm/package/descriptor.h"

#define NAMES_SHOWN_MAX 300

static void add_members(json_t *members, const json_t *list, const char *index_key,
                        const char *vnfd_key)
{
    JSON_EACH(member, list) {
        AUTO(char) *index = descriptor_scalar_text(json_at(member, index_key));
        AUTO(char) *vnfd = descriptor_scalar_text(json_at(member, vnfd_key));
        if (index && vnfd)
            json_object_set_new(members, index, json_string(vnfd));
    }
}

json_t *layout_members(const json_t *nsd)
{
    json_t *members = json_object();
    add_members(members, json_at(json_array_get(json_at(nsd, "df"), 0), "vnf-profile"), "id",
                "vnfd-id");
    add_members(members, json_at(nsd, "constituent-vnfd"), "member-vnf-index", "vnfd-id-ref");
    return members;
}

static json_t *charts_of(const json_t *kdus, const char *name_key)
{
    json_t *charts = json_object();
    JSON_EACH(kdu, kdus) {
        AUTO(char) *name = descriptor_scalar_text(json_at(kdu, name_key));
        json_object_set_new(charts, text_or(name, ""),
                            json_string(json_text_at(kdu, "helm-chart")));
    }
    return charts;
}

json_t *layout_of_descriptors(const json_t *nsd, const json_t *vnfds)
{
    AUTO(json_t) *members = layout_members(nsd);
    json_t *layout = json_object();
    JSON_EACH_MEMBER(index, id, members) {
        const json_t *vnfd = json_object_get(vnfds, json_text(id));
        json_object_set_new(layout, index,
                            vnfd ? charts_of(json_at(vnfd, "kdu"), "name") : json_null());
    }
    return layout;
}

char *layout_member_of(const json_t *vnf_record)
{
    return descriptor_scalar_text(json_at(vnf_record, "member-vnf-index-ref")) ?: xstrdup("");
}

json_t *layout_of_records(const json_t *vnf_records)
{
    json_t *layout = json_object();
    JSON_EACH(record, vnf_records) {
        AUTO(char) *index = layout_member_of(record);
        json_object_set_new(layout, index, charts_of(json_at(record, "kdur"), "kdu-name"));
    }
    return layout;
}

static char *names_in(const json_t *mapping)
{
    AUTO(Buf) names = buf_make(BUF_UNLIMITED);
    JSON_EACH_MEMBER(key, value, mapping)
        buf_add_item(&names, key);
    return text_clean(text_or(names.data, "none"), NAMES_SHOWN_MAX);
}

static int check_member(const json_t *layout, const NsDesired *desired, const char *index,
                        Error *error)
{
    if (json_object_get(layout, index))
        return 0;
    AUTO(char) *known = names_in(layout);
    return fail(error, ERROR_INVALID, "the nsd %s has no member \"%s\"; it has %s", desired->nsd,
                index, known);
}

static bool aspect_scales(const json_t *aspect, const char *profile_id)
{
    JSON_EACH(delta, json_at(aspect, "aspect-delta-details.deltas"))
        if (json_find(json_at(delta, "kdu-resource-delta"), "id", profile_id))
            return true;
    return false;
}

json_t *layout_scaled_resources(const json_t *vnfd, const char *aspect, const char *kdu)
{
    const json_t *flavour = json_array_get(json_at(vnfd, "df"), 0);
    const json_t *found = json_find(json_at(flavour, "scaling-aspect"), "id", aspect);
    json_t *resources = json_array();
    JSON_EACH(profile, json_at(flavour, "kdu-resource-profile"))
        if (streq(json_text_at(profile, "kdu-name"), kdu) &&
            (!found || aspect_scales(found, json_text_at(profile, "id"))))
            json_array_append_new(resources, json_string(json_text_at(profile, "resource-name")));
    return resources;
}

static int check_kdu(const json_t *charts, const json_t *kdu, Error *error)
{
    const char *name = json_text_at(kdu, "name");
    const json_t *chart = json_object_get(charts, name);
    if (json_is_null(charts))
        return 0;

    AUTO(char) *known = names_in(charts);
    if (!chart)
        return fail(error, ERROR_INVALID, "the member %s has no KDU \"%s\"; it has %s",
                    json_text_at(kdu, "memberIndex"), name, known);
    if (!streq(text_or(json_text_at(kdu, "chartVersion"), CHART_NEWEST), CHART_NEWEST) &&
        !chart_is_from_repository(text_or(json_text_at(kdu, "model"), json_text(chart))))
        return fail(error, ERROR_INVALID,
                    "the KDU %s takes no chartVersion: its chart is not of the form repo/chart",
                    name);
    return 0;
}

int layout_check(const json_t *layout, const NsDesired *desired, Error *error)
{
    JSON_EACH(member, json_at(desired->config, "additionalParamsForVnf"))
        if (check_member(layout, desired, json_text_at(member, "member-vnf-index"), error) < 0)
            return -1;
    JSON_EACH(kdu, desired->kdus) {
        const char *index = json_text_at(kdu, "memberIndex");
        if (check_member(layout, desired, index, error) < 0 ||
            check_kdu(json_object_get(layout, index), kdu, error) < 0)
            return -1;
    }
    return 0;
}

char *layout_model(const json_t *kdu, const char *chart)
{
    const char *model = json_text_at(kdu, "model"), *version = json_text_at(kdu, "chartVersion");
    chart = text_or(model, chart);
    if (!*version || !chart_is_from_repository(chart))
        return *model ? xstrdup(model) : NULL;
    return format("%.*s:%s", (int)strcspn(chart, ":"), chart, version);
}
