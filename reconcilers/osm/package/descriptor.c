#include "reconcilers/osm/package/descriptor.h"

#include "base/buf.h"
#include "base/text.h"
#include "base/unicode.h"

#define ID_LENGTH_MAX 255
#define FOUND_MAX 1000

static const struct {
    const char *name, *catalog;
    const char *own_keys; /* by which a descriptor without an envelope is known */
} kinds[PACKAGE_KINDS] = {
    [PACKAGE_VNFD] = {"vnfd", "vnfd-catalog", "vdu,kdu,ext-cpd,mgmt-cp,product-name"},
    [PACKAGE_NSD] = {"nsd", "nsd-catalog", "vnfd-id,nested-nsd-id,constituent-vnfd"},
    [PACKAGE_NST] = {"nst", "nst", "netslice-subnet"},
};

static const struct {
    PackageKind from, to;
    const char *path;
} references[] = {
    {PACKAGE_NSD, PACKAGE_VNFD, "vnfd-id"},
    {PACKAGE_NSD, PACKAGE_VNFD, "df.vnf-profile.vnfd-id"},
    {PACKAGE_NSD, PACKAGE_VNFD, "constituent-vnfd.vnfd-id-ref"},
    {PACKAGE_NSD, PACKAGE_NSD, "nested-nsd-id"},
    {PACKAGE_NSD, PACKAGE_NSD, "df.ns-profile.nsd-id"},
    {PACKAGE_NST, PACKAGE_NSD, "netslice-subnet.nsd-ref"},
};

static const char *const charm_paths[] = {
    ("df.lcm-operations-configuration.operate-vnf-op-config.day1-2."
     "execution-environment-list.juju.charm"),
    "ns-configuration.juju.charm",
    "vnf-configuration.juju.charm",
    "vdu.vdu-configuration.juju.charm",
};

const char *package_kind_name(PackageKind kind)
{
    return kinds[kind].name;
}

void descriptor_free(Descriptor *descriptor)
{
    if (!descriptor)
        return;
    free(descriptor->id);
    yaml_free(descriptor->yaml);
    free(descriptor);
}

const char *descriptor_local_name(const char *key)
{
    const char *colon = strrchr(key, ':');
    return colon ? colon + 1 : key;
}

const json_t *descriptor_member(const json_t *mapping, const char *wanted)
{
    if (json_object_get(mapping, wanted))
        return json_object_get(mapping, wanted);
    JSON_EACH_MEMBER(key, value, mapping)
        if (streq(descriptor_local_name(key), descriptor_local_name(wanted)))
            return value;
    return NULL;
}

/* The mapping's key, with whatever prefix, whose local name is in a comma-separated list. */
static const char *find_key(json_t *mapping, const char *names)
{
    JSON_EACH_MEMBER(key, value, mapping)
        if (list_contains(names, descriptor_local_name(key)))
            return key;
    return NULL;
}

char *descriptor_scalar_text(const json_t *value)
{
    if (json_is_string(value))
        return xstrdup(json_text(value));
    if (json_is_boolean(value))
        return xstrdup(json_is_true(value) ? "True" : "False");
    if (json_is_integer(value))
        return format("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    if (!json_is_real(value))
        return NULL;

    AUTO(char) *digits = format("%.15g", json_real_value(value));
    return format("%s%s", digits, strpbrk(digits, ".e") ? "" : ".0");
}

static bool recognise(Descriptor *d, json_t *root)
{
    bool bare = find_key(root, "id");
    for (d->kind = 0; d->kind < PACKAGE_KINDS; d->kind++)
        if (find_key(root, kinds[d->kind].name) || find_key(root, kinds[d->kind].catalog) ||
            (bare && find_key(root, kinds[d->kind].own_keys)))
            return true;
    return false;
}

/* Envelopes nest in several ways, and each may hold a list of one. */
static int unwrap(Descriptor *d, json_t *root, Error *error)
{
    const char *name = kinds[d->kind].name;
    int line = 1;
    for (d->body = root; !find_key(d->body, "id");) {
        const char *key = find_key(d->body, name) ?: find_key(d->body, kinds[d->kind].catalog);
        if (!key)
            return fail_at(error, line, "the %s has no id", name);

        json_t *inner = json_object_get(d->body, key);
        line = yaml_line(d->yaml, d->body, key);
        if (json_array_size(inner) > 1)
            return fail_at(error, yaml_item_line(d->yaml, inner, 1),
                           "a second %s; OSM takes one to a package", name);
        d->old_form |= ends_with(key, "-catalog");
        d->body = json_is_array(inner) ? json_array_get(inner, 0) : inner;
    }
    return 0;
}

static int read_id(Descriptor *d, Error *error)
{
    const char *key = find_key(d->body, "id");
    d->id = descriptor_scalar_text(json_object_get(d->body, key));
    d->id_line = yaml_line(d->yaml, d->body, key);
    if (is_empty(d->id))
        return fail_at(error, d->id_line, "id must be a name");

    AUTO(char) *clean = text_clean(d->id, ID_LENGTH_MAX);
    if (!streq(clean, d->id) || strpbrk(clean, "\t\n"))
        return fail_at(error, d->id_line, "id must be one line of at most %d bytes", ID_LENGTH_MAX);
    return 0;
}

int descriptor_parse(const char *text, size_t size, Descriptor **ret, Error *error)
{
    AUTO(Descriptor) *d = NEW(Descriptor, 0);
    if (yaml_parse(text, size, YAML_PYTHON, &d->yaml, error) < 0)
        return -1;

    bool found = false;
    JSON_EACH(document, d->yaml->documents)
        found = found || recognise(d, document);
    if (!found)
        return fail(error, ERROR_NOT_FOUND,
                    "not a descriptor: expected vnfd, nsd or nst at the top");

    json_t *root = NULL;
    if (yaml_mapping(d->yaml, &root, error) < 0 || unwrap(d, root, error) < 0 ||
        read_id(d, error) < 0)
        return -1;
    *ret = TAKE(d);
    return 0;
}

static void collect(const Yaml *yaml, json_t *node, int line, const char *path, json_t *into)
{
    for (size_t i = 0; i < json_array_size(node); i++)
        collect(yaml, json_array_get(node, i), yaml_item_line(yaml, node, i), path, into);
    if (!*path) {
        AUTO(char) *text = descriptor_scalar_text(node);
        if (!is_empty(text) && json_object_size(into) < FOUND_MAX && !json_object_get(into, text))
            json_object_set_new(into, text, json_integer(line));
        return;
    }

    const char *end = strchrnul(path, '.');
    AUTO(char) *name = xstrndup(path, end - path);
    const char *key = find_key(node, name);
    if (key)
        collect(yaml, json_object_get(node, key), yaml_line(yaml, node, key), *end ? end + 1 : end,
                into);
}

json_t *descriptor_find(const Descriptor *descriptor, const char *path)
{
    json_t *found = json_object();
    collect(descriptor->yaml, descriptor->body, 0, path, found);
    return found;
}

json_t *descriptor_dependencies(const Descriptor *descriptor, PackageKind kind)
{
    json_t *ids = json_object();
    for (size_t i = 0; i < COUNT(references); i++)
        if (references[i].from == descriptor->kind && references[i].to == kind)
            collect(descriptor->yaml, descriptor->body, 0, references[i].path, ids);
    return ids;
}

json_t *descriptor_charms(const Descriptor *descriptor)
{
    json_t *names = json_object();
    for (size_t i = 0; i < COUNT(charm_paths); i++)
        collect(descriptor->yaml, descriptor->body, 0, charm_paths[i], names);
    return names;
}

static bool is_marker(const char *line)
{
    if (!starts_with(line, "---") && !starts_with(line, "..."))
        return false;
    size_t blanks = strspn(line + 3, " \t");
    return !line[3 + blanks] || (blanks && line[3 + blanks] == '#');
}

static bool says_the_same(const char *a, const char *b)
{
    Error ignored;
    AUTO(Yaml) *x = NULL, *y = NULL;
    return yaml_parse(a, strlen(a), YAML_PYTHON, &x, &ignored) == 0 &&
           yaml_parse(b, strlen(b), YAML_PYTHON, &y, &ignored) == 0 &&
           json_equal(x->documents, y->documents);
}

char *descriptor_plain_text(const char *text, size_t size)
{
    AUTO(char) *whole = unicode_plain_text(text, size);
    AUTO(char) *lines = xstrdup(whole);
    AUTO(Buf) plain = buf_make(BUF_UNLIMITED);
    bool after_directive = false; /* "%YAML 1.1" needs its marker */
    bool joined = false;          /* lines meet that a marker kept apart */

    char *rest = lines;
    for (const char *line; (line = strsep(&rest, "\n"));) {
        if (is_marker(line) && !after_directive) {
            joined |= plain.size > 0;
            continue;
        }
        after_directive = *line == '%' || (after_directive && !starts_with(line, "---"));
        buf_printf(&plain, "%s%s", line, rest ? "\n" : "");
    }
    return joined && !says_the_same(whole, buf_text(&plain)) ? TAKE(whole) : buf_steal(&plain);
}
