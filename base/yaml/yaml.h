/* YAML 1.1 as JSON trees that remember their lines.
 *
 * Reads UTF-8, and UTF-16 with a byte order mark; any line ending; anchors and merge keys. Keys are
 * strings, as written. An alias shares its anchor's node, so copy a tree before changing it. */
#pragma once

#include "base/yaml/yaml_scalar.h"

#define YAML_SIZE_MAX (4 * MIB)
#define YAML_DEPTH_MAX 64
/* Both count every alias as a copy of what it names. */
#define YAML_NODES_MAX 250000
#define YAML_TEXT_MAX (16 * MIB)

typedef struct {
    json_t *documents; /* an array, without the empty ones that a stray `---` makes */
    json_t *repeated;  /* [{key, line}]: keys given twice in one mapping; the last one won */
    struct YamlMark *marks;
} Yaml;

/* The error has a line but no file name, and quotes no value. */
MUST_CHECK int yaml_parse(const char *text, size_t size, YamlDialect dialect, Yaml **ret,
                          Error *error);
void yaml_free(Yaml *yaml);
DEFINE_AUTO(Yaml, yaml_free)

/* The only document, which must be a mapping. */
MUST_CHECK int yaml_mapping(const Yaml *yaml, json_t **ret_borrowed, Error *error);

/* A mapping written as JSON or YAML, as a new tree. The error starts with the line. */
MUST_CHECK int yaml_read_mapping(const char *text, size_t size, json_t **ret, Error *error);

/* The line of a mapping's key or a sequence's item, or 0. `yaml` may be NULL. */
int yaml_line(const Yaml *yaml, const json_t *mapping, const char *key);
int yaml_item_line(const Yaml *yaml, const json_t *sequence, size_t index);

/* A scalar as it was written, whatever its type: "1.10", "007", "no". NULL for a value that is
 * absent, null or not a scalar. */
const char *yaml_text(const Yaml *yaml, const json_t *mapping, const char *key);
const char *yaml_item_text(const Yaml *yaml, const json_t *sequence, size_t index);
