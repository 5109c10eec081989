#include "reconcilers/services/catalog/selector.h"

#include "base/text.h"

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./"

static bool expression_holds(const json_t *expression, const json_t *labels)
{
    const json_t *label = json_object_get(labels, json_text_at(expression, "key"));
    const char *test = json_text_at(expression, "operator");
    bool listed = label && json_contains(json_at(expression, "values"), json_text(label));
    return (streq(test, "In") && listed) || (streq(test, "NotIn") && !listed) ||
           (streq(test, "Exists") && label) || (streq(test, "DoesNotExist") && !label);
}

bool selector_matches(const json_t *selector, const json_t *object)
{
    const json_t *labels = json_at(object, "metadata.labels");
    JSON_EACH_MEMBER(key, value, json_at(selector, "matchLabels"))
        if (!json_equal(json_object_get(labels, key), value))
            return false;
    JSON_EACH(expression, json_at(selector, "matchExpressions"))
        if (!expression_holds(expression, labels))
            return false;
    return true;
}

static bool take(const char **at, const char *token)
{
    *at += strspn(*at, " \t");
    bool found = starts_with(*at, token);
    *at += found ? strlen(token) : 0;
    return found;
}

static json_t *take_word(const char **at)
{
    const char *start = *at + strspn(*at, " \t");
    *at = start + strspn(start, WORD_CHARACTERS);
    return json_stringn(start, *at - start);
}

static bool take_set(const char **at, json_t *values)
{
    if (!take(at, "("))
        return false;
    do
        json_array_append_new(values, take_word(at));
    while (take(at, ","));
    return take(at, ")");
}

/* Gives the operator, or NULL if the text is malformed. */
static const char *take_comparison(const char **at, json_t *values)
{
    bool differs = take(at, "!=");
    if (differs || take(at, "==") || take(at, "=")) {
        json_array_append_new(values, take_word(at));
        return differs ? "NotIn" : "In";
    }
    if (take(at, "notin"))
        return take_set(at, values) ? "NotIn" : NULL;
    if (take(at, "in"))
        return take_set(at, values) ? "In" : NULL;
    return "Exists";
}

static bool take_expression(const char **at, json_t *expressions)
{
    bool negated = take(at, "!");
    AUTO(json_t) *key = take_word(at);
    AUTO(json_t) *values = json_array();
    const char *test = negated ? "DoesNotExist" : take_comparison(at, values);
    if (!test || !*json_text(key))
        return false;
    json_array_append_new(expressions,
                          json_pack("{sO ss sO}", "key", key, "operator", test, "values", values));
    return true;
}

int selector_parse(const char *text, json_t **ret, Error *error)
{
    AUTO(json_t) *expressions = json_array();
    const char *at = text;
    bool well_formed = true;
    for (bool more = *at; more; more = well_formed && take(&at, ","))
        well_formed = take_expression(&at, expressions);
    if (!well_formed || *at)
        return fail(error, ERROR_INVALID, "\"%s\" is not a label selector", text);
    *ret = json_pack("{sO}", "matchExpressions", expressions);
    return 0;
}
