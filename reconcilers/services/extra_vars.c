#include "reconcilers/services/extra_vars.h"

#include "base/buf.h"
#include "base/text.h"

json_t *extra_vars_for(const char *action, const char *instance_id, const json_t *instance)
{
    json_t *variables = json_deep_copy(json_at(instance, "parameters")) ?: json_object();

    /* These replace parameters of the same name. _apb_plan_id is the plan's name. */
    json_put_text(variables, "namespace", json_text_at(instance, "namespace"));
    json_put_text(variables, "cluster", "kubernetes");
    json_put_text(variables, "_apb_plan_id", json_text_at(instance, "plan.name"));
    json_put_text(variables, "_apb_service_class_id", json_text_at(instance, "offering.id"));
    json_put_text(variables, "_apb_service_instance_id", instance_id);
    json_put(variables, "_apb_last_requesting_user", json_string(""));

    if (streq(action, "deprovision"))
        json_put(variables, "_apb_provision_creds",
                 json_deep_copy(json_at(instance, "credentials")) ?: json_object());
    return variables;
}

char *extra_vars_encode(const json_t *variables)
{
    AUTO(char) *plain =
        json_dumps(variables, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENSURE_ASCII | JSON_ENCODE_ANY);
    AUTO(Buf) encoded = buf_make(BUF_UNLIMITED);
    bool in_string = false;

    for (const char *at = plain; at && *at; at++) {
        if (*at == '\\')
            buf_add_char(&encoded, *at++);
        else if (*at == '"')
            in_string = !in_string;

        if (in_string && strchr(" *?[]", *at))
            buf_printf(&encoded, "\\u%04x", *at);
        else
            buf_add_char(&encoded, *at);
    }
    return buf_steal(&encoded);
}
