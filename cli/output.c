#include "cli/output.h"

#include <stdio.h>

#include "base/text.h"
#include "base/yaml_print.h"

/* jansson leaves DEL and the C1 controls as they are, and terminals obey some of them. */
static void print_json(const json_t *json)
{
    AUTO(char) *text = json_dumps(json, JSON_INDENT(4) | JSON_SORT_KEYS);
    for (const unsigned char *at = (unsigned char *)text; at && *at; at++)
        if (*at == 0x7f || (*at == 0xc2 && at[1] < 0xa0))
            printf("\\u%04x", *at == 0x7f ? *at : *++at);
        else
            putchar(*at);
    putchar('\n');
}

void output_print(const char *style, const json_t *json)
{
    AUTO(json_t) *whole = json_is_array(json) ? json_pack("{ss ss sO}", "apiVersion", "v1", "kind",
                                                          "List", "items", json)
                                              : json_incref((json_t *)json);
    json_put(whole, "metadata.managedFields", NULL);
    JSON_EACH(item, json)
        json_put(item, "metadata.managedFields", NULL);

    if (streq(style, "json")) {
        print_json(whole);
    } else {
        AUTO(char) *text = yaml_print(whole);
        fputs(text, stdout);
    }
}
