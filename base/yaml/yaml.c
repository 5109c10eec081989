#include "base/yaml/yaml.h"

#include <stdio.h>
#include <yaml.h>

#include "base/hash.h"
#include "base/text.h"
#include "base/unicode.h"
#include "base/yaml/yaml_hint.h"

/* Where a container's member was written, and how. */
typedef struct YamlMark {
    char *place;       /* see place_of */
    json_t *container; /* held, so that its address is never reused */
    int line;
    char *written; /* of a number or boolean */
    UT_hash_handle hh;
} Mark;

typedef struct {
    size_t nodes, text, height;
} Weight;

typedef struct {
    json_t *value;
    char *written; /* of a scalar */
    int line;
    Weight weight;
} Node;

typedef struct {
    char *name;
    Node node;
    UT_hash_handle hh;
} Anchor;

typedef struct {
    yaml_parser_t parser;
    yaml_event_t event;
    const char *text;
    size_t size;
    int key_line; /* of the key whose value comes next, or 0 */
    YamlDialect dialect;
    Yaml *yaml;
    Anchor *anchors;
    Weight total;
    Error *error;
} Reader;

static void node_done(Node *node)
{
    json_decref(node->value);
    free(node->written);
}
DEFINE_AUTO_VALUE(Node, node_done)

static Node node_share(const Node *node)
{
    return (Node){json_incref(node->value), node->written ? xstrdup(node->written) : NULL,
                  node->line, node->weight};
}

static char *place_of(const json_t *container, const char *key)
{
    return format("%p/%s", (const void *)container, key);
}

static Mark *mark_find(const Yaml *yaml, const json_t *container, const char *key)
{
    AUTO(char) *place = place_of(container, key);
    Mark *mark = NULL;
    HASH_FIND_STR(yaml->marks, place, mark);
    return mark;
}

static void mark_set(Yaml *yaml, json_t *container, const char *key, int line, const char *written)
{
    Mark *mark = mark_find(yaml, container, key);
    if (!mark) {
        mark = NEW(Mark, .place = place_of(container, key), .container = json_incref(container));
        HASH_ADD_STR(yaml->marks, place, mark);
    }
    mark->line = line;
    replace_string(&mark->written, written ? xstrdup(written) : NULL);
}

static const char *typed_text(const Node *node)
{
    return json_is_number(node->value) || json_is_boolean(node->value) ? node->written : NULL;
}

typedef struct {
    char text[24];
} IndexKey;

static IndexKey index_key(size_t index)
{
    IndexKey key;
    snprintf(key.text, sizeof key.text, "%zu", index);
    return key;
}

static int event_line(const Reader *r)
{
    return (int)r->event.start_mark.line + 1;
}

#define refuse(r, at, ...) fail_at((r)->error, at, __VA_ARGS__)

static int refuse_bytes(Reader *r)
{
    const yaml_parser_t *parser = &r->parser;
    const char *problem = text_or(parser->problem, "unreadable");
    int line = 1;
    for (size_t i = 0; i < parser->problem_offset; i++)
        line += r->text[i] == '\n';
    if (starts_with(problem, "control characters"))
        return refuse(r, line, "not UTF-8 or UTF-16 text: %s, and it holds U+%04X", problem,
                      (unsigned)parser->problem_value);
    return refuse(r, line, "not UTF-8 or UTF-16 text: %s", problem);
}

static int refuse_syntax(Reader *r)
{
    const yaml_parser_t *parser = &r->parser;
    const char *problem = text_or(parser->problem, "unreadable");
    YamlPlace place = {(int)parser->problem_mark.line + 1, (int)parser->problem_mark.column,
                       parser->context ? (int)parser->context_mark.line + 1 : 0};

    int line = 0;
    AUTO(char) *text = unicode_plain_text(r->text, r->size);
    AUTO(char) *hint = yaml_hint_for_error(text, place, &line);
    if (hint)
        return refuse(r, line, "invalid YAML: %s", hint);
    if (parser->context && place.context_line != place.line)
        return refuse(r, place.line, "invalid YAML: %s, %s from line %d", problem, parser->context,
                      place.context_line);
    return refuse(r, place.line, "invalid YAML: %s", problem);
}

static int advance(Reader *r)
{
    yaml_event_delete(&r->event);
    if (yaml_parser_parse(&r->parser, &r->event))
        return 0;
    return r->parser.error == YAML_READER_ERROR ? refuse_bytes(r) : refuse_syntax(r);
}

static int read_node(Reader *r, size_t depth, Node *node);

/* As in `password: !sesame`, where YAML would drop the first word without complaint. */
static bool is_mistaken_for_tag(const char *tag, const char *text)
{
    bool standard = streq(tag, "!") || starts_with(tag, "tag:yaml.org,2002:");
    return *text ? !standard : !streq(tag, YAML_STR_TAG) && !streq(tag, YAML_NULL_TAG);
}

static int read_scalar(Reader *r, Node *node)
{
    const char *text = (const char *)r->event.data.scalar.value;
    const char *tag = (const char *)r->event.data.scalar.tag;
    bool plain = r->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    if (plain && tag && is_mistaken_for_tag(tag, text))
        return refuse(r, node->line, "a value that starts with ! must be quoted");
    AUTO(char) *hint = plain ? yaml_hint_for_scalar(text, node->line == r->key_line) : NULL;
    if (hint)
        return refuse(r, node->line, "%s", hint);

    bool typed = tag ? starts_with(tag, "tag:yaml.org,2002:") && !streq(tag, YAML_STR_TAG) &&
                           !ends_with(tag, ":binary")
                     : plain;

    node->written = xstrdup(text);
    node->value = typed ? yaml_resolve(text, r->dialect) : json_string(text);
    if (!node->value || strlen(text) != r->event.data.scalar.length)
        return refuse(r, node->line, "a string holds a NUL or an invalid character");
    r->total.text += r->event.data.scalar.length;
    return 0;
}

static int read_alias(Reader *r, size_t depth, Node *node)
{
    const char *name = (const char *)r->event.data.alias.anchor;
    Anchor *anchor = NULL;
    HASH_FIND_STR(r->anchors, name, anchor);
    if (!anchor)
        return refuse(r, node->line, "an alias names no anchor that ends before it");
    if (depth + anchor->node.weight.height > YAML_DEPTH_MAX)
        return refuse(r, node->line, "nested deeper than %d levels", YAML_DEPTH_MAX);

    *node = node_share(&anchor->node);
    node->line = event_line(r);
    r->total.nodes += node->weight.nodes;
    r->total.text += node->weight.text;
    return 0;
}

static int read_child(Reader *r, size_t depth, Node *parent, Node *child)
{
    if (read_node(r, depth + 1, child) < 0)
        return -1;
    parent->weight.height = MAX(parent->weight.height, child->weight.height + 1);
    return advance(r);
}

static int read_sequence(Reader *r, size_t depth, Node *node)
{
    node->value = json_array();
    if (advance(r) < 0)
        return -1;

    while (r->event.type != YAML_SEQUENCE_END_EVENT) {
        AUTO(Node) item = {0};
        if (read_child(r, depth, node, &item) < 0)
            return -1;
        mark_set(r->yaml, node->value, index_key(json_array_size(node->value)).text, item.line,
                 typed_text(&item));
        json_array_append(node->value, item.value);
    }
    return 0;
}

/* A mapping's own keys outrank merged ones, and earlier sources outrank later ones. */
static int merge(Reader *r, json_t *mapping, json_t *source, int line)
{
    JSON_EACH(item, source)
        if (merge(r, mapping, item, line) < 0)
            return -1;
    if (!json_is_array(source) && !json_is_object(source))
        return refuse(r, line, "a merge key (<<) needs a mapping or a list of mappings");

    JSON_EACH_MEMBER(key, value, source) {
        if (json_object_get(mapping, key))
            continue;
        const Mark *mark = mark_find(r->yaml, source, key);
        mark_set(r->yaml, mapping, key, mark->line, mark->written);
        json_object_set(mapping, key, value);
    }
    return 0;
}

static int read_mapping(Reader *r, size_t depth, Node *node)
{
    AUTO(json_t) *merged = json_array();
    int merge_line = 0;
    node->value = json_object();
    if (advance(r) < 0)
        return -1;

    while (r->event.type != YAML_MAPPING_END_EVENT) {
        bool plain = r->event.type == YAML_SCALAR_EVENT && r->event.data.scalar.plain_implicit;
        AUTO(Node) key = {0};
        AUTO(Node) value = {0};
        r->key_line = 0;
        if (read_child(r, depth, node, &key) < 0)
            return -1;
        r->key_line = key.line;
        if (read_child(r, depth, node, &value) < 0)
            return -1;
        if (!key.written)
            return refuse(r, key.line, "a key must be a scalar; quote a value that starts with {{");

        if (plain && streq(key.written, "<<")) {
            json_array_append(merged, value.value);
            merge_line = key.line;
            continue;
        }
        if (json_object_get(node->value, key.written))
            json_array_append_new(r->yaml->repeated,
                                  json_pack("{ss si}", "key", key.written, "line", key.line));
        mark_set(r->yaml, node->value, key.written, key.line, typed_text(&value));
        json_object_set(node->value, key.written, value.value);
    }
    return merge(r, node->value, merged, merge_line);
}

static char *anchor_name(const yaml_event_t *event)
{
    const yaml_char_t *name =
        event->type == YAML_SCALAR_EVENT           ? event->data.scalar.anchor
        : event->type == YAML_SEQUENCE_START_EVENT ? event->data.sequence_start.anchor
        : event->type == YAML_MAPPING_START_EVENT  ? event->data.mapping_start.anchor
                                                   : NULL;
    return name ? xstrdup((const char *)name) : NULL;
}

static void anchor_set(Reader *r, const char *name, const Node *node)
{
    Anchor *anchor = NULL;
    HASH_FIND_STR(r->anchors, name, anchor);
    if (!anchor) {
        anchor = NEW(Anchor, .name = xstrdup(name));
        HASH_ADD_STR(r->anchors, name, anchor);
    }
    node_done(&anchor->node);
    anchor->node = node_share(node);
}

/* Reads the node that starts at the current event, and stops on its last one. */
static int read_node(Reader *r, size_t depth, Node *node)
{
    node->line = event_line(r);
    if (depth > YAML_DEPTH_MAX)
        return refuse(r, node->line, "nested deeper than %d levels", YAML_DEPTH_MAX);

    AUTO(char) *anchor = anchor_name(&r->event);
    Weight before = r->total;
    r->total.nodes++;

    yaml_event_type_t type = r->event.type;
    int result = type == YAML_SCALAR_EVENT           ? read_scalar(r, node)
                 : type == YAML_ALIAS_EVENT          ? read_alias(r, depth, node)
                 : type == YAML_SEQUENCE_START_EVENT ? read_sequence(r, depth, node)
                                                     : read_mapping(r, depth, node);
    if (result < 0)
        return -1;
    if (r->total.nodes > YAML_NODES_MAX || r->total.text > YAML_TEXT_MAX)
        return refuse(r, node->line, "more than %d values or %zu MiB, counting what aliases repeat",
                      YAML_NODES_MAX, YAML_TEXT_MAX / MIB);

    node->weight.nodes = r->total.nodes - before.nodes;
    node->weight.text = r->total.text - before.text;
    if (anchor)
        anchor_set(r, anchor, node);
    return 0;
}

static int read_stream(Reader *r)
{
    json_t *documents = r->yaml->documents;
    while (r->event.type != YAML_STREAM_END_EVENT) {
        if (advance(r) < 0)
            return -1;
        if (r->event.type != YAML_DOCUMENT_START_EVENT)
            continue;

        AUTO(Node) root = {0};
        if (advance(r) < 0 || read_node(r, 0, &root) < 0)
            return -1;
        if (!json_is_null(root.value)) {
            mark_set(r->yaml, documents, index_key(json_array_size(documents)).text, root.line,
                     typed_text(&root));
            json_array_append(documents, root.value);
        }
    }
    return 0;
}

static void anchor_free(Anchor *anchor)
{
    node_done(&anchor->node);
    free(anchor->name);
    free(anchor);
}

static void reader_done(Reader *r)
{
    HASH_FREE_ALL(r->anchors, anchor_free);
    yaml_event_delete(&r->event);
    yaml_parser_delete(&r->parser);
    yaml_free(r->yaml);
}
DEFINE_AUTO_VALUE(Reader, reader_done)

int yaml_parse(const char *text, size_t size, YamlDialect dialect, Yaml **ret, Error *error)
{
    if (size > YAML_SIZE_MAX)
        return fail(error, ERROR_INVALID, "larger than %zu MiB", YAML_SIZE_MAX / MIB);

    AUTO(Reader) r = {.text = text ? text : "", .size = size, .dialect = dialect, .error = error};
    r.yaml = NEW(Yaml, .documents = json_array(), .repeated = json_array());
    if (!yaml_parser_initialize(&r.parser))
        abort();
    yaml_parser_set_input_string(&r.parser, (const unsigned char *)r.text, size);

    if (read_stream(&r) < 0)
        return -1;
    *ret = TAKE(r.yaml);
    return 0;
}

static void mark_free(Mark *mark)
{
    json_decref(mark->container);
    free(mark->place);
    free(mark->written);
    free(mark);
}

void yaml_free(Yaml *yaml)
{
    if (!yaml)
        return;
    HASH_FREE_ALL(yaml->marks, mark_free);
    json_decref(yaml->documents);
    json_decref(yaml->repeated);
    free(yaml);
}

int yaml_mapping(const Yaml *yaml, json_t **ret_borrowed, Error *error)
{
    size_t count = json_array_size(yaml->documents);
    json_t *first = json_array_get(yaml->documents, 0);
    if (count == 1 && json_is_object(first)) {
        *ret_borrowed = first;
        return 0;
    }

    return fail_at(error, yaml_item_line(yaml, yaml->documents, count > 1), "%s",
                   count == 0  ? "it is empty"
                   : count > 1 ? "expected one YAML document, found a second"
                               : "expected a mapping of keys to values");
}

/* JSON comes first, since YAML 1.1 takes neither its tabs nor its surrogate pairs. */
int yaml_read_mapping(const char *text, size_t size, json_t **ret, Error *error)
{
    AUTO(json_t) *json = json_read(text, size, 0);
    if (json_is_object(json)) {
        *ret = TAKE(json);
        return 0;
    }

    AUTO(Yaml) *yaml = NULL;
    json_t *mapping = NULL;
    if (yaml_parse(text, size, YAML_KUBECTL, &yaml, error) < 0 ||
        yaml_mapping(yaml, &mapping, error) < 0)
        return error->line ? fail_within(error, "line %d", error->line) : -1;
    *ret = json_deep_copy(mapping);
    return 0;
}

int yaml_line(const Yaml *yaml, const json_t *mapping, const char *key)
{
    const Mark *mark = yaml ? mark_find(yaml, mapping, key) : NULL;
    return mark ? mark->line : 0;
}

int yaml_item_line(const Yaml *yaml, const json_t *sequence, size_t index)
{
    return yaml_line(yaml, sequence, index_key(index).text);
}

static const char *text_of(const Yaml *yaml, const json_t *container, const char *key,
                           const json_t *value)
{
    if (!value || json_is_string(value))
        return json_string_value(value);
    const Mark *mark = mark_find(yaml, container, key);
    return mark ? mark->written : NULL;
}

const char *yaml_text(const Yaml *yaml, const json_t *mapping, const char *key)
{
    return text_of(yaml, mapping, key, json_object_get(mapping, key));
}

const char *yaml_item_text(const Yaml *yaml, const json_t *sequence, size_t index)
{
    return text_of(yaml, sequence, index_key(index).text, json_array_get(sequence, index));
}
