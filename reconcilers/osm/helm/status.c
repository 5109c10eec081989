#include "reconcilers/osm/helm/status.h"

#include "base/text.h"
#include "reconcilers/osm/helm/chart.h"

#define DEPTH_MAX 100
/* Charts cut a label's value to this length, so one that long may have lost its end. */
#define LABEL_LENGTH_MAX 63

/* Each of these reads one Python literal at `*at` and moves past it, or returns NULL. */
static json_t *read_value(const char **at, int depth);

static bool skip(const char **at, char expected)
{
    *at += strspn(*at, " ");
    if (**at != expected)
        return false;
    (*at)++;
    return true;
}

static json_t *read_string(const char **at)
{
    const char *start = *at + 1, *end = start;
    while (*end && *end != **at)
        end += end[0] == '\\' && end[1] ? 2 : 1;
    if (!*end)
        return NULL;
    *at = end + 1;
    return json_stringn(start, (size_t)(end - start));
}

/* A number, a constant, or a call such as `datetime.date(2020, 1, 31)`. */
static json_t *read_word(const char **at)
{
    const char *start = *at;
    for (int open = 0; **at && (open > 0 || !strchr(",:]}", **at)); (*at)++)
        open += (**at == '(') - (**at == ')');

    int64_t number;
    AUTO(char) *word = xstrndup(start, (size_t)(*at - start));
    if (text_to_int(word, INT64_MIN, INT64_MAX, &number))
        return json_integer(number);
    return *word ? json_null() : NULL;
}

static json_t *read_list(const char **at, int depth)
{
    AUTO(json_t) *list = json_array();
    while (!skip(at, ']')) {
        if (json_array_append_new(list, read_value(at, depth)) < 0)
            return NULL;
        skip(at, ',');
    }
    return TAKE(list);
}

static json_t *read_dictionary(const char **at, int depth)
{
    AUTO(json_t) *mapping = json_object();
    while (!skip(at, '}')) {
        AUTO(json_t) *key = read_value(at, depth);
        if (!key || !skip(at, ':') ||
            json_object_set_new(mapping, json_text(key), read_value(at, depth)) < 0)
            return NULL;
        skip(at, ',');
    }
    return TAKE(mapping);
}

static json_t *read_value(const char **at, int depth)
{
    if (depth == DEPTH_MAX)
        return NULL;
    if (skip(at, '{'))
        return read_dictionary(at, depth + 1);
    if (skip(at, '['))
        return read_list(at, depth + 1);
    return **at == '\'' || **at == '"' ? read_string(at) : read_word(at);
}

json_t *helm_status_of(const json_t *instance, const char *member, const char *kdu)
{
    JSON_EACH(deployed, json_at(instance, "_admin.deployed.K8s")) {
        const char *text = json_text_at(deployed, "detailed-status");
        if (streq(json_text_at(deployed, "member-vnf-index"), member) &&
            streq(json_text_at(deployed, "kdu-name"), kdu) && *text == '{' &&
            json_weight(text, strlen(text)) <= JSON_RECORD_MAX)
            return read_value(&text, 0);
    }
    return NULL;
}

/* By convention a label holds "name-version", with "_" for the version's "+". A subchart's objects
 * have that chart's name. */
static char *version_in(const json_t *object, const char *name)
{
    const json_t *labels = json_at(object, "metadata.labels");
    const char *label =
        text_or(json_text(json_object_get(labels, "helm.sh/chart")), json_text_at(labels, "chart"));
    AUTO(char) *prefix = format("%s-", name);
    if (!starts_with(label, prefix) || strlen(label) >= LABEL_LENGTH_MAX ||
        !chart_is_exact_version(label + strlen(prefix)))
        return NULL;
    return text_replace(label + strlen(prefix), "_", "+");
}

char *helm_status_chart_version(const json_t *status, const char *name)
{
    AUTO(char) *found = NULL;
    JSON_EACH(object, json_at(status, "manifest")) {
        AUTO(char) *version = version_in(object, name);
        if (version && found && !streq(version, found))
            return NULL;
        found = found ?: TAKE(version);
    }
    return TAKE(found);
}
