#include "reconcilers/osm/repository/ops.h"

#include <ctype.h>
#include <strings.h>

#include "base/text.h"
#include "base/unicode.h"
#include "base/yaml/settings.h"
#include "reconcilers/osm/helm/encoding.h"
#include "reconcilers/osm/repository/variables.h"

#define UTF16_MARK_FIRST 0xfe

static const char *const service_keys[] = {
    "kind", "name", "description", "nsdName", "vnfName",    "vimAccountName",
    "kdu",  "kdus", "config",      "sshKeys", "valuesFrom", NULL,
};
static const char *const kdu_keys[] = {"name",         "vnfName", "memberIndex",
                                       "chartVersion", "params",  NULL};
static const char *const source_keys[] = {"secretKeyRef", "vnfName",    "memberIndex",
                                          "kdu",          "targetPath", NULL};
static const char *const reference_keys[] = {"name", "key", NULL};

typedef struct {
    const char *path;
    Problems *problems;
    Expansion expansion;
    Yaml *yaml;
    Error error;
} Reader;

static void reader_done(Reader *reader)
{
    expansion_done(&reader->expansion);
    yaml_free(reader->yaml);
}
DEFINE_AUTO_VALUE(Reader, reader_done)

void ops_services_done(OpsServices *services)
{
    for (size_t i = 0; i < services->count; i++) {
        free(services->items[i].path);
        json_decref(services->items[i].spec);
    }
    free(services->items);
    *services = (OpsServices){0};
}

const OpsService *ops_find(const OpsServices *services, const char *name)
{
    for (size_t i = 0; i < services->count; i++)
        if (streq(services->items[i].name, name))
            return &services->items[i];
    return NULL;
}

void ops_reject(OpsService *service, Problems *problems, const char *message)
{
    if (!service->invalid)
        problems_add(problems, PROBLEM_ERROR, service->path, service->line, "%s", message);
    service->invalid = true;
}

/* A mapping of the file, and the part of the spec that it becomes. */
typedef struct {
    Reader *reader;
    Settings from; /* borrowed */
    int line;
    json_t *into;
} Section;

static int open_section(Section *section, const char *what, const char *const *keys)
{
    Error *error = &section->reader->error;
    if (!json_is_object(section->from.root))
        return fail_at(error, section->line, "%s must be a mapping of keys to values", what);
    return settings_check_keys(&section->from, keys, error);
}

static Section section_at(const Section *outer, const char *key, json_t *into)
{
    return (Section){outer->reader,
                     {outer->from.yaml, json_object_get(outer->from.root, key)},
                     settings_line(&outer->from, key),
                     into};
}

static Section item_at(const Section *list, size_t index, json_t *into)
{
    return (Section){list->reader,
                     {list->from.yaml, json_array_get(list->from.root, index)},
                     yaml_item_line(list->from.yaml, list->from.root, index),
                     into};
}

static bool is_given(const json_t *value)
{
    return value && !json_is_null(value);
}

static int take_text(const Section *section, const char *key, const char *field)
{
    const char *text = NULL;
    if (settings_text(&section->from, key, &text, &section->reader->error) < 0)
        return -1;
    if (text)
        json_put_text(section->into, field, text);
    return 0;
}

static int need_text(const Section *section, const char *key, const char *field)
{
    if (take_text(section, key, field) < 0)
        return -1;
    if (!json_at(section->into, field))
        return fail_at(&section->reader->error, section->line, "%s is missing", key);
    return 0;
}

static int take_mapping(const Section *section, const char *key)
{
    Section inner = section_at(section, key, NULL);
    if (is_given(inner.from.root) && !json_is_object(inner.from.root))
        return fail_at(&section->reader->error, inner.line,
                       "%s must be a mapping of keys to values", key);
    if (json_object_size(inner.from.root))
        json_put(section->into, key, json_incref((json_t *)inner.from.root));
    return 0;
}

static int take_member(const Section *section)
{
    if (take_text(section, "vnfName", "memberIndex") < 0)
        return -1;
    return take_text(section, "memberIndex", "memberIndex");
}

/* OSM Ops ignores keys that it does not know, so a file may have some. But where one may be the
 * values, misnamed or wrongly indented, ignoring it would remove them from the instance. */
static int check_unknown_key(const Section *section, bool harmless)
{
    Reader *reader = section->reader;
    const char *key = section->from.unknown_key;
    if (key && !harmless)
        return fail_at(&reader->error, settings_line(&section->from, key),
                       "unknown key %s; check its name and indentation", key);
    if (key)
        problems_add(reader->problems, PROBLEM_WARNING, reader->path,
                     settings_line(&section->from, key), "unknown key %s is ignored", key);
    return 0;
}

/* Whether a number's zeros would be lost, as in 001 or 1.10. A file mode is meant to be octal. */
static bool loses_zeros(const char *key, const json_t *value, const char *written)
{
    if (!json_is_number(value))
        return false;
    const char *point = strchr(written, '.');
    bool leading = written[0] == '0' && isdigit((unsigned char)written[1]);
    bool trailing = point && *written != '0' && strlen(point) > 2 && ends_with(point, "0");
    return (leading && !strcasestr(key, "mode")) || trailing;
}

static void warn_of_lost_zeros(Reader *reader, const char *key, const json_t *value,
                               const char *written, int line)
{
    const Yaml *yaml = reader->yaml;
    if (loses_zeros(key, value, written))
        problems_add(reader->problems, PROBLEM_WARNING, reader->path, line,
                     "%s is the number %.15g; quote it if it is text", written,
                     json_number_value(value));

    JSON_EACH_MEMBER(name, member, value)
        warn_of_lost_zeros(reader, name, member, yaml_text(yaml, value, name),
                           yaml_line(yaml, value, name));
    for (size_t i = 0; i < json_array_size(value); i++)
        warn_of_lost_zeros(reader, key, json_array_get(value, i), yaml_item_text(yaml, value, i),
                           yaml_item_line(yaml, value, i));
}

/* ns_desired_make checks them too, but only here is the line known. */
static int check_values(Reader *reader, const json_t *values)
{
    warn_of_lost_zeros(reader, "", values, NULL, 0);
    return helm_values_check(values, reader->yaml, false, &reader->error);
}

static int check_config(const Section *service)
{
    JSON_EACH(member, json_at(service->into, "config.additionalParamsForVnf"))
        JSON_EACH(kdu, json_at(member, "additionalParamsForKdu")) {
            const json_t *values = json_at(kdu, "additionalParams");
            if (json_is_object(values) && check_values(service->reader, values) < 0)
                return -1;
        }
    return 0;
}

static int read_kdu(Section *kdu)
{
    if (open_section(kdu, "a KDU", kdu_keys) < 0 || need_text(kdu, "name", "name") < 0 ||
        take_member(kdu) < 0 || take_text(kdu, "chartVersion", "chartVersion") < 0 ||
        take_mapping(kdu, "params") < 0 ||
        check_values(kdu->reader, json_at(kdu->into, "params")) < 0)
        return -1;
    return check_unknown_key(kdu, json_at(kdu->into, "params"));
}

static int read_source(Section *source)
{
    if (open_section(source, "each of valuesFrom", source_keys) < 0 ||
        check_unknown_key(source, false) < 0)
        return -1;
    Section reference = section_at(source, "secretKeyRef", source->into);
    reference.line = reference.line ?: source->line;
    if (open_section(&reference, "secretKeyRef", reference_keys) < 0 ||
        check_unknown_key(&reference, false) < 0 ||
        need_text(&reference, "name", "secretKeyRef.name") < 0 ||
        need_text(&reference, "key", "secretKeyRef.key") < 0 || take_member(source) < 0 ||
        take_text(source, "kdu", "kdu") < 0)
        return -1;
    return take_text(source, "targetPath", "targetPath");
}

/* Adds each item of a list to the spec's `field`. One mapping stands for a list of one. */
static int take_list(const Section *service, const char *key, const char *field,
                     int (*read)(Section *))
{
    Section list = section_at(service, key, NULL);
    bool single = !json_is_array(list.from.root);
    size_t count = single ? is_given(list.from.root) : json_array_size(list.from.root);
    for (size_t i = 0; i < count; i++) {
        json_t *into = json_object();
        json_array_append_new(json_ensure_array(service->into, field), into);
        Section item = single ? section_at(service, key, into) : item_at(&list, i, into);
        if (read(&item) < 0)
            return -1;
    }
    return 0;
}

static int take_kdus(const Section *service)
{
    Error *error = &service->reader->error;
    const char *member = NULL;
    if (take_list(service, "kdu", "kdus", read_kdu) < 0 ||
        take_list(service, "kdus", "kdus", read_kdu) < 0 ||
        settings_text(&service->from, "vnfName", &member, error) < 0)
        return -1;

    const json_t *kdus = json_at(service->into, "kdus");
    if (member && !kdus)
        return fail_at(error, service->line,
                       "kdu is missing; a service without one has no vnfName");
    JSON_EACH(kdu, kdus) {
        if (!json_at(kdu, "memberIndex") && is_empty(member))
            return fail_at(error, service->line, "vnfName is missing");
        if (!json_at(kdu, "memberIndex"))
            json_put_text(kdu, "memberIndex", member);
    }
    return 0;
}

static int take_ssh_keys(const Section *service)
{
    AUTO(json_t) *keys = NULL;
    if (settings_list(&service->from, "sshKeys", &keys, &service->reader->error) < 0)
        return -1;
    if (json_array_size(keys))
        json_put(service->into, "sshKeys", TAKE(keys));
    return 0;
}

static int read_service(Section *service)
{
    Error *error = &service->reader->error;
    const char *kind = NULL;
    if (open_section(service, "an ops file", service_keys) < 0 ||
        settings_text(&service->from, "kind", &kind, error) < 0)
        return -1;
    if (!kind || strcasecmp(kind, "NsInstance") != 0)
        return fail_at(error, settings_line(&service->from, "kind") ?: service->line,
                       "kind must be NsInstance");

    const char *misplaced = json_at(service->from.root, "params") ? "params" : "chartVersion";
    bool harmless = !json_at(service->from.root, misplaced);
    if (!harmless)
        service->from.unknown_key = misplaced;
    if (check_unknown_key(service, harmless) < 0 || need_text(service, "name", "nsName") < 0 ||
        need_text(service, "nsdName", "nsdName") < 0 ||
        need_text(service, "vimAccountName", "vimAccountName") < 0 ||
        take_text(service, "description", "description") < 0 || take_kdus(service) < 0 ||
        take_mapping(service, "config") < 0 || check_config(service) < 0 ||
        take_ssh_keys(service) < 0)
        return -1;
    return take_list(service, "valuesFrom", "valuesFrom", read_source);
}

static void add_service(OpsServices *services, Reader *reader, size_t index)
{
    Section documents = {reader, {reader->yaml, reader->yaml->documents}};
    AUTO(json_t) *written = json_object();
    Section section = item_at(&documents, index, written);
    json_t *spec = NULL;
    if (read_service(&section) < 0 ||
        variables_fill(&reader->expansion, written, &spec, &reader->error) < 0) {
        problems_add_error(reader->problems, reader->path, &reader->error);
        return;
    }
    APPEND(services->items, services->count,
           (OpsService){xstrdup(reader->path), settings_line(&section.from, "name"),
                        json_text_at(spec, "nsName"), spec});
    AUTO(char) *text = json_print(spec);
    services->weight += json_weight(text, strlen(text));
}

int ops_check_limits(const OpsServices *services, Error *error)
{
    if (services->count > OPS_SERVICES_MAX)
        return fail(error, ERROR_INVALID, "the source has more than %d instances",
                    OPS_SERVICES_MAX);
    if (services->weight > OPS_MEMORY_MAX)
        return fail(error, ERROR_INVALID, "the source's instances take more than %zu MiB of memory",
                    OPS_MEMORY_MAX / MIB);
    return 0;
}

static int parse(Reader *reader, const char *text, size_t size, const json_t *variables)
{
    Error *error = &reader->error;
    /* Expanding would take a NUL for the file's end. The parser refuses one. */
    bool has_nul = (unsigned char)*text < UTF16_MARK_FIRST && memchr(text, 0, size);
    if (json_object_size(variables) && !has_nul) {
        AUTO(char) *plain = unicode_plain_text(text, size);
        if (variables_expand(&reader->expansion, plain, variables, error) < 0)
            return -1;
        text = reader->expansion.text;
        size = strlen(text);
    }

    if (yaml_parse(text, size, YAML_KUBECTL, &reader->yaml, error) < 0 ||
        settings_check_repeats(reader->yaml, error) < 0)
        return -1;
    if (json_array_size(reader->yaml->documents) == 0)
        return fail(error, ERROR_INVALID, "it is empty; delete the file to remove its instance");
    return 0;
}

void ops_parse(OpsServices *services, const char *path, const char *text, size_t size,
               const json_t *variables, Problems *problems)
{
    AUTO(Reader) reader = {path, problems};
    if (parse(&reader, text, size, variables) < 0) {
        problems_add_error(problems, path, &reader.error);
        return;
    }
    size_t count = json_array_size(reader.yaml->documents);
    for (size_t i = 0; i < count && ops_check_limits(services, &reader.error) == 0; i++)
        add_service(services, &reader, i);
}
