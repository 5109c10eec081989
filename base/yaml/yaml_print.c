#include "base/yaml/yaml_print.h"

#include <yaml.h>

#include "base/buf.h"
#include "base/text.h"
#include "base/yaml/yaml_scalar.h"

static int add_scalar(yaml_document_t *document, const char *text, yaml_scalar_style_t style)
{
    return yaml_document_add_scalar(document, NULL, (const yaml_char_t *)text, -1, style);
}

/* libyaml knows no types, so it would leave "no" or "1.10" unquoted. */
static int add_string(yaml_document_t *document, const char *text)
{
    AUTO(json_t) *meaning = yaml_resolve(text, YAML_KUBECTL);
    bool starts_as_number = *text >= '0' && *text <= '9'; /* as dates and times do */
    bool plain =
        json_is_string(meaning) && !starts_as_number && !streq(text, "<<") && !streq(text, "=");
    for (const char *at = text; *at; at++)
        plain &= (unsigned char)*at >= ' ' && *at != '\xc2';
    return add_scalar(document, text,
                      plain ? YAML_ANY_SCALAR_STYLE : YAML_DOUBLE_QUOTED_SCALAR_STYLE);
}

static int add_node(yaml_document_t *document, json_t *json)
{
    if (json_is_string(json))
        return add_string(document, json_text(json));
    if (json_is_array(json)) {
        int sequence = yaml_document_add_sequence(document, NULL, YAML_BLOCK_SEQUENCE_STYLE);
        JSON_EACH(item, json)
            yaml_document_append_sequence_item(document, sequence, add_node(document, item));
        return sequence;
    }
    if (json_is_object(json)) {
        int mapping = yaml_document_add_mapping(document, NULL, YAML_BLOCK_MAPPING_STYLE);
        JSON_EACH_MEMBER(key, value, json)
            yaml_document_append_mapping_pair(document, mapping, add_string(document, key),
                                              add_node(document, value));
        return mapping;
    }
    AUTO(char) *text = json_print(json);
    return add_scalar(document, text, YAML_PLAIN_SCALAR_STYLE);
}

static int on_output(void *data, unsigned char *bytes, size_t size)
{
    buf_add(data, bytes, size);
    return 1;
}

char *yaml_print(const json_t *json)
{
    AUTO(char) *sorted_text = json_print(json);
    AUTO(json_t) *sorted = json_loads(sorted_text, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    AUTO(Buf) out = buf_make(BUF_UNLIMITED);
    yaml_document_t document;
    yaml_emitter_t emitter;

    yaml_document_initialize(&document, NULL, NULL, NULL, true, true);
    add_node(&document, sorted);
    yaml_emitter_initialize(&emitter);
    yaml_emitter_set_output(&emitter, on_output, &out);
    yaml_emitter_set_unicode(&emitter, true);
    yaml_emitter_set_width(&emitter, -1);
    yaml_emitter_dump(&emitter, &document); /* which also frees the document */
    yaml_emitter_delete(&emitter);
    return buf_steal(&out);
}
