/* A repository's files, and OSM's records. */

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/unicode.h"
#include "base/yaml/yaml.h"
#include "base/yaml/yaml_print.h"
#include "reconcilers/osm/helm/status.h"
#include "reconcilers/osm/helm/values.h"
#include "reconcilers/osm/instance/history.h"
#include "reconcilers/osm/instance/layout.h"
#include "reconcilers/osm/instance/ns.h"
#include "reconcilers/osm/instance/release.h"
#include "reconcilers/osm/repository/repository.h"
#include "reconcilers/osm/sync/compare.h"
#include "test/fuzz/fuzz.h"
#include "watch/source/snapshot.h"

/* Aliases can make a tree so large that printing it only wastes time. */
#define PRINTED_MAX (32 * KIB)
#define LINK_ARROW " -> "

static void require_round_trip(const json_t *document)
{
    if (json_dumpb(document, NULL, 0, JSON_ENCODE_ANY) > PRINTED_MAX)
        return;
    AUTO(char) *printed = yaml_print(document);
    AUTO(Yaml) *again = NULL;
    require(ACCEPTS(yaml_parse(printed, strlen(printed), YAML_KUBECTL, &again, &error)));
    require(json_equal(json_array_get(again->documents, 0), document));
}

static void fuzz_yaml(const Part *parts)
{
    Span text = parts[0].bytes;
    free(unicode_plain_text(text.data, text.size));
    AUTO(json_t) *mapping = NULL;
    if (ACCEPTS(yaml_read_mapping(text.data, text.size, &mapping, &error)))
        require(json_is_object(mapping));

    for (YamlDialect dialect = YAML_KUBECTL; dialect <= YAML_PYTHON; dialect++) {
        AUTO(Yaml) *yaml = NULL;
        if (!ACCEPTS(yaml_parse(text.data, text.size, dialect, &yaml, &error)))
            continue;
        for (size_t i = 0; i < json_array_size(yaml->documents); i++) {
            require(yaml_item_line(yaml, yaml->documents, i) > 0);
            require_round_trip(json_array_get(yaml->documents, i));
        }
    }
}

/* A descriptor, and OSM's record of it. */
static void fuzz_descriptor(const Part *parts)
{
    Span text = parts[0].bytes;
    AUTO(Descriptor) *descriptor = NULL;
    if (!ACCEPTS(descriptor_parse(text.data, text.size, &descriptor, &error)))
        return;
    for (PackageKind kind = 0; kind < PACKAGE_KINDS; kind++) {
        AUTO(json_t) *needed = descriptor_dependencies(descriptor, kind);
        require(json_object_size(needed) == 0 || kind <= descriptor->kind);
    }
    AUTO(json_t) *charms = descriptor_charms(descriptor);
    AUTO(Record) record = record_make(descriptor->kind, parts[1].json);
    JSON_EACH_MEMBER(charm, line, charms)
        require(json_integer_value(line) > 0);
    require(ends_with(record.modified.text, "Z"));
    (void)compare_record(parts[1].json, descriptor->body);

    /* What is uploaded must say what the file does. */
    AUTO(char) *plain = descriptor_plain_text(text.data, text.size);
    AUTO(Descriptor) *uploaded = NULL;
    require(ACCEPTS(descriptor_parse(plain, strlen(plain), &uploaded, &error)));
    require(json_equal(uploaded->body, descriptor->body));
}

static void require_explained(const Problems *problems)
{
    for (size_t i = 0; i < problems->count; i++)
        require(problems->items[i].path && *problems->items[i].message);
}

static int give_secret(void *data, UNUSED const char *name, UNUSED const char *key, json_t **ret,
                       UNUSED Error *error)
{
    const Part *part = data;
    *ret = json_stringn_nocheck(part->bytes.data, part->bytes.size);
    return 0;
}

static json_t *specs_in(Span file, const json_t *variables)
{
    AUTO(Problems) problems = {0};
    OpsServices services = {0};
    ops_parse(&services, "a.osmops.yaml", file.data, file.size, variables, &problems);
    json_t *specs = json_array();
    for (size_t i = 0; i < services.count; i++)
        json_array_append(specs, services.items[i].spec);
    ops_services_done(&services);
    return specs;
}

/* Having variables changes nothing in a file that uses none, and no placeholder is left over. */
static void check_variables(Span file, const json_t *variables)
{
    AUTO(json_t) *with = specs_in(file, variables);
    AUTO(json_t) *without = specs_in(file, NULL);
    AUTO(char) *plain = unicode_plain_text(file.data, file.size);
    AUTO(char) *given = json_print(variables);
    AUTO(char) *result = json_print(with);
    if (strstr(plain, "lastop_") || strstr(given, "lastop_"))
        return;
    require(strchr(plain, '$') || json_equal(with, without));
    require(!strstr(result, "lastop_variable_"));
}

/* An ops file, its variables, a Secret's value, and the instance's VNF records. */
static void fuzz_ops(const Part *parts)
{
    AUTO(Problems) problems = {0};
    AUTO(json_t) *layout = layout_of_records(parts[3].json);
    OpsServices services = {0};
    ops_parse(&services, "a.osmops.yaml", parts[0].bytes.data, parts[0].bytes.size, parts[1].json,
              &problems);
    require_explained(&problems);
    check_variables(parts[0].bytes, parts[1].json);

    for (size_t i = 0; i < services.count; i++) {
        AUTO(NsDesired) desired = {0};
        if (services.items[i].invalid)
            require(problems_first(&problems, PROBLEM_ERROR));
        else if (ACCEPTS(ns_desired_make(&desired, services.items[i].spec, give_secret,
                                         (void *)&parts[2], &error)))
            (void)ACCEPTS(layout_check(layout, &desired, &error));
    }
    ops_services_done(&services);
}

/* A connection file, and a Secret's data. */
static void fuzz_connection(const Part *parts)
{
    AUTO(OsmConnection) file = {0};
    AUTO(OsmConnection) secret = {0};
    if (ACCEPTS(osm_connection_parse("osm.yaml", parts[0].bytes.data, parts[0].bytes.size, &file,
                                     &error)))
        require(ends_with(file.url, "/osm") && !strchr(file.url, '@') && *file.password);
    if (ACCEPTS(osm_connection_from_secret(parts[1].json, &secret, &error)))
        require(ends_with(secret.url, "/osm") && !strchr(secret.url, '@') && *secret.password);
}

/* An instance's operations, a KDU's record, and the instance's. */
static void fuzz_history(const Part *parts)
{
    AUTO(json_t) *function = json_pack("{ss}", "member-vnf-index-ref", "cache");
    NsFacts facts = {.instance = parts[2].json, .operations = parts[0].json};
    AUTO(Release) release = release_replay(&facts, function, parts[1].json);
    AUTO(json_t) *status = helm_status_of(facts.instance, "cache", "redis");
    free(helm_status_chart_version(status, "b"));
    require(json_is_object(release.values) && values_equal(release.values, release.values));
    require(values_cover(release.values, release.values));
    JSON_EACH(operation, parts[0].json) {
        free(history_describe(operation, parts[2].json));
        require(history_progress(operation) >= -1 && history_progress(operation) < 100);
    }
    free(owner_mark_of(parts[2].json));
}

static void make_parents(int top, const char *path)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        AUTO(char) *parent = xstrndup(path, slash - path);
        (void)mkdirat(top, parent, 0700);
    }
}

/* Links come in a pass of their own, after every directory, so nothing is made through one. */
static void make_file(int top, const Part *part, bool links)
{
    size_t line = strcspn(part->text, "\n");
    AUTO(char) *path = xstrndup(part->text, line);
    char *arrow = strstr(path, LINK_ARROW);
    if (arrow)
        *arrow = '\0';
    if (!*path || *path == '/' || strstr(path, ".."))
        return;

    if (links && arrow && symlinkat(arrow + strlen(LINK_ARROW), top, path) < 0)
        return;
    if (links)
        return;
    make_parents(top, path);
    AUTO(Fd) fd = arrow ? -1 : openat(top, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0 && line < part->bytes.size)
        require(write(fd, part->bytes.data + line + 1, part->bytes.size - line - 1) >= 0);
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int type,
                        UNUSED struct FTW *position)
{
    return remove(path);
}

static void read_repository(const char *directory)
{
    AUTO(Tree) *tree = NULL;
    require(ACCEPTS(tree_open(directory, NULL, &tree, &error)));
    AUTO(Repository) *repository = repository_read(tree, &(ReadOptions){0});
    require_explained(&repository->problems);
    (void)repository_digest(repository);

    for (size_t i = 0; i < repository->count; i++) {
        const Package *package = repository->packages[i];
        AUTO(Descriptor) *descriptor = NULL;
        require(package->problem || package->digest);
        require(!package->digest || ACCEPTS(package_descriptor(package, &descriptor, &error)));
        for (size_t e = 0; e < package->contents.count; e++)
            require(ACCEPTS(snapshot_check_path(package->contents.entries[e].name, &error)));
    }
}

/* Each part is a line with a path and then the file's content, or a line "path -> target". */
static void fuzz_repository(const Part *parts)
{
    AUTO(char) *directory = path_join(text_or(getenv("TMPDIR"), "/tmp"), "lastop-fuzz-XXXXXX");
    require(mkdtemp(directory));
    AUTO(Fd) top = open(directory, O_DIRECTORY | O_CLOEXEC);
    for (int links = 0; links <= 1; links++)
        for (size_t i = 0; i < PARTS_MAX; i++)
            make_file(top, &parts[i], links);
    read_repository(directory);
    (void)nftw(directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const Parser PARSERS[] = {
    {"yaml", fuzz_yaml},
    {"descriptor", fuzz_descriptor},
    {"ops", fuzz_ops},
    {"connection", fuzz_connection},
    {"history", fuzz_history},
    {"repository", fuzz_repository},
    {0},
};
