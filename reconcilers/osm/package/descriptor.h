/* VNF, NS and slice descriptors, in SOL006 and in the form that OSM used up to release 8. */
#pragma once

#include "base/yaml/yaml.h"

/* In the order in which they can depend on each other. A KNF is a VNFD. */
typedef enum {
    PACKAGE_VNFD,
    PACKAGE_NSD,
    PACKAGE_NST,
    PACKAGE_KINDS,
} PackageKind;

const char *package_kind_name(PackageKind kind);

typedef struct {
    PackageKind kind;
    char *id; /* as descriptor_scalar_text gives it */
    int id_line;
    bool old_form;
    Yaml *yaml;   /* NULL if the body is a record of OSM's */
    json_t *body; /* without its envelope; borrowed from `yaml` */
} Descriptor;

void descriptor_free(Descriptor *descriptor);
DEFINE_AUTO(Descriptor, descriptor_free)

/* Fails with ERROR_NOT_FOUND for sound YAML that is no descriptor. */
MUST_CHECK int descriptor_parse(const char *text, size_t size, Descriptor **ret, Error *error);

/* A key without its YANG module: "vnfd" for "etsi-nfv-vnfd:vnfd". */
const char *descriptor_local_name(const char *key);
/* A mapping's value, or NULL. OSM may add or drop a key's module, so that does not count. */
const json_t *descriptor_member(const json_t *mapping, const char *wanted);

/* What Python's str gives, as a new string, or NULL for a value that is no scalar. That is the text
 * that OSM makes of it: an unquoted 1.10 is "1.1". */
char *descriptor_scalar_text(const json_t *value);

/* The scalars at a dotted path, through every list on the way, as a new object `{text: line}`. */
json_t *descriptor_find(const Descriptor *descriptor, const char *path);
/* The same for the ids of the packages of one kind that it refers to, and for its charms. */
json_t *descriptor_dependencies(const Descriptor *descriptor, PackageKind kind);
json_t *descriptor_charms(const Descriptor *descriptor);

/* A file that descriptor_parse took, in the form that OSM's stricter reader needs: UTF-8 without a
 * byte order mark, plain line ends and no spare document markers. */
char *descriptor_plain_text(const char *text, size_t size);
