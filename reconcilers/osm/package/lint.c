#include "reconcilers/osm/package/lint.h"

#include "base/text.h"

#define FLUX_DROPS_LINKS "Flux leaves symbolic links out, so commit a copy or use source.git"

typedef struct {
    Package *package;
    const Descriptor *descriptor;
    Tree *tree;
    Problems *problems;
    bool is_flux_artifact;
} Lint;

/* `line` is a JSON number, as descriptor_find gives it. */
#define report(l, severity, line, ...)                                                             \
    problems_add((l)->problems, severity, (l)->package->descriptor_path,                           \
                 (int)json_integer_value(line), __VA_ARGS__)
#define warn(l, ...) report(l, PROBLEM_WARNING, __VA_ARGS__)
#define reject(l, ...) package_fail((l)->package, report(l, PROBLEM_ERROR, __VA_ARGS__))

static bool source_has(const Lint *l, const char *directory, const char *name)
{
    Error ignored;
    AUTO(char) *inner = path_join(directory, name);
    AUTO(char) *path = path_join(l->package->dir, inner);
    AUTO(TreeNode) node = {0};
    return tree_resolve(l->tree, path, &node, &ignored) == 0;
}

static bool archive_has_files_in(const Lint *l, const char *directory)
{
    const Contents *contents = &l->package->contents;
    for (size_t i = 0; i < contents->count; i++)
        if (contents->entries[i].type != TREE_DIRECTORY &&
            path_below(contents->entries[i].name, directory))
            return true;
    return false;
}

static void check_text(const Lint *l)
{
    const Descriptor *d = l->descriptor;
    AUTO(json_t) *id_line = json_integer(d->id_line);
    if (d->old_form)
        warn(l, id_line, "current OSM releases refuse this old format; translate it to SOL006");

    const char *written = yaml_text(d->yaml, d->body, "id");
    if (written && !streq(written, d->id))
        warn(l, id_line, "OSM reads the id %s as %s; quote it", written, d->id);

    const json_t *repeated = json_array_get(d->yaml->repeated, 0);
    if (repeated)
        warn(l, json_at(repeated, "line"), "%s is given twice; the last one counts",
             json_text_at(repeated, "key"));
}

static void check_top_level(const Lint *l)
{
    const Contents *contents = &l->package->contents;
    AUTO(char) *own = contents_descriptor_name(path_name(l->package->descriptor_path));
    ARRAY_EACH(entry, contents->entries, contents->count) {
        if (strchr(entry->name, '/') || streq(entry->name, own) ||
            !package_is_descriptor_name(entry->name))
            continue;
        AUTO(char) *path = path_join(l->package->dir, entry->name);
        problems_add(l->problems, PROBLEM_WARNING, path, 0,
                     "OSM refuses a second YAML or JSON file beside the descriptor; move it to a "
                     "subdirectory");
    }
}

static void check_cloud_init(const Lint *l)
{
    AUTO(json_t) *files = descriptor_find(l->descriptor, "vdu.cloud-init-file");
    JSON_EACH_MEMBER(file, line, files) {
        if (source_has(l, "cloud_init", file) || source_has(l, "Scripts/cloud_init", file))
            continue;
        if (l->is_flux_artifact)
            reject(l, line, "cloud_init/%s is not in the package; " FLUX_DROPS_LINKS, file);
        else
            warn(l, line, "cloud_init/%s is not in the package", file);
    }
}

/* Juju runs `dispatch`, or else the files in `hooks`. Those are often links to one script, which
 * Flux keeps without them, so from Flux it takes `hooks/install` to show that they are there. */
static void check_entry_point(const Lint *l, const json_t *line, const char *directory)
{
    const Entry *charm = contents_find(&l->package->contents, directory);
    AUTO(char) *dispatch = path_join(directory, "dispatch");
    AUTO(char) *hooks = path_join(directory, l->is_flux_artifact ? "hooks/install" : "hooks");
    if (!charm || charm->type != TREE_DIRECTORY || archive_has_files_in(l, dispatch) ||
        archive_has_files_in(l, hooks))
        return;
    reject(l, line, "the charm %s has no entry point: neither %s nor %s is in the package%s",
           path_name(directory), dispatch, hooks, l->is_flux_artifact ? "; " FLUX_DROPS_LINKS : "");
}

/* OSM checks only that `charms` holds something. */
static void check_charm(const Lint *l, const char *charm, const json_t *line)
{
    AUTO(char) *plain = path_join("charms", charm);
    AUTO(char) *sol004 = path_join("Scripts", plain);
    if (archive_has_files_in(l, plain) || archive_has_files_in(l, sol004)) {
        check_entry_point(l, line, archive_has_files_in(l, plain) ? plain : sol004);
        return;
    }

    if (source_has(l, "charms/layers", charm) || source_has(l, "charms/ops", charm))
        reject(l, line, "the charm %s is not built; commit its build as charms/builds/%s", charm,
               charm);
    else if (l->is_flux_artifact)
        reject(l, line, "the charm %s is missing or empty in charms/; " FLUX_DROPS_LINKS, charm);
    else if (archive_has_files_in(l, "charms") || source_has(l, "charms", charm))
        reject(l, line, "the charm %s is missing or empty in charms/", charm);
    else
        warn(l, line, "the charm %s is not in the package", charm);
}

static void check_charms(const Lint *l)
{
    AUTO(json_t) *charms = descriptor_charms(l->descriptor);
    JSON_EACH_MEMBER(charm, line, charms)
        check_charm(l, charm, line);
}

/* A Juju bundle's charms are not named in the descriptor. */
static void check_bundled_charms(const Lint *l)
{
    const Contents *contents = &l->package->contents;
    AUTO(json_t) *bundles = descriptor_find(l->descriptor, "kdu.juju-bundle");
    const json_t *first_line = json_object_iter_value(json_object_iter(bundles));
    for (size_t i = 0; i < contents->count && first_line; i++) {
        const char *name = contents->entries[i].name;
        AUTO(char) *charm = path_parent(name);
        AUTO(char) *parent = path_parent(charm);
        if (streq(path_name(name), "metadata.yaml") &&
            list_contains("charms,juju-bundles,juju-bundles/charms", parent))
            check_entry_point(l, first_line, charm);
    }
}

static bool is_label(const char *text, size_t length)
{
    return length > 0 && strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789-") >= length &&
           text[0] != '-' && text[length - 1] != '-';
}

/* Release 19's pattern takes the first character apart, so it refuses "a/chart" and "a-chart". */
static bool is_chart_name(const char *chart)
{
    const char *slash = strchr(chart, '/'), *rest = slash ? slash + 1 : chart + 1;
    bool begins_well =
        slash ? slash > chart + 1 && is_label(chart, slash - chart) : is_label(chart, 1);
    return begins_well && (!*rest || is_label(rest, strlen(rest)));
}

static void check_charts(const Lint *l)
{
    AUTO(json_t) *charts = descriptor_find(l->descriptor, "kdu.helm-chart");
    JSON_EACH_MEMBER(chart, line, charts)
        if (!l->descriptor->old_form && !is_chart_name(chart) && !strstr(chart, "://"))
            warn(l, line,
                 "OSM 19 refuses the helm-chart %s: it takes chart, repo/chart or a URL, and no "
                 "version",
                 chart);
}

/* OSM's releases keep charts in different directories, unpacked or as NAME.tgz. */
static bool archive_has_chart(const Lint *l, const char *chart)
{
    const Contents *contents = &l->package->contents;
    AUTO(char) *component = format("/%s", chart);
    for (size_t i = 0; i < contents->count; i++)
        if (contents->entries[i].type != TREE_DIRECTORY &&
            strstr(contents->entries[i].name, component))
            return true;
    return false;
}

/* Flux drops submodules and archives without a trace, .gitmodules included. */
static void check_embedded_charts(const Lint *l)
{
    AUTO(json_t) *charts = descriptor_find(l->descriptor, "kdu.helm-chart");
    JSON_EACH_MEMBER(chart, line, charts)
        if (!strchr(chart, '/') && !archive_has_chart(l, chart))
            reject(l, line,
                   "the chart %s is not in the package; if it is a submodule or an archive, set "
                   "recurseSubmodules or ignore in the GitRepository. " FLUX_DROPS_LINKS,
                   chart);
}

void lint_package(Package *package, const Descriptor *descriptor, Tree *tree, Problems *problems,
                  bool is_flux_artifact)
{
    Lint l = {package, descriptor, tree, problems, is_flux_artifact};
    check_text(&l);
    check_top_level(&l);
    check_cloud_init(&l);
    check_charms(&l);
    check_charts(&l);
    if (l.is_flux_artifact) {
        check_embedded_charts(&l);
        check_bundled_charms(&l);
    }
}
