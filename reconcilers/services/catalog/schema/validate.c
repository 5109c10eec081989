#include <math.h>

#include "base/buf.h"
#include "base/text.h"
#include "reconcilers/services/catalog/schema/pattern.h"
#include "reconcilers/services/catalog/schema/reference.h"
#include "reconcilers/services/catalog/schema/schema.h"

#define LISTING_MAX 400
#define PATH_SHOWN_MAX 200
/* Wording a refusal costs this much, even one that anyOf then discards. */
#define REFUSAL_STEPS 20

typedef struct {
    const json_t *root;
    int64_t steps_left;
    int nesting;
    bool gave_up; /* no verdict can be reached, so `not` must not turn this into a yes */
    Error *error;
} Validation;

/* A value, and the way to it from the top. */
typedef struct Place {
    const json_t *value;
    const struct Place *parent;
    const char *key; /* NULL in an array */
    size_t index;
} Place;

static int validate(Validation *v, const json_t *schema, const Place *place);

static void write_path(Buf *out, const Place *place)
{
    if (!place->parent)
        return;
    write_path(out, place->parent);
    if (place->key)
        buf_printf(out, "%s%.100s", out->size ? "." : "", place->key);
    else
        buf_printf(out, "[%zu]", place->index);
}

PRINTF(3, 4) static int refuse(Validation *v, const Place *place, const char *pattern, ...)
{
    if (v->gave_up)
        return -1;
    AUTO(char) *fault = FORMAT_ARGUMENTS(pattern);

    AUTO(Buf) path = buf_make(PATH_SHOWN_MAX);
    write_path(&path, place);
    v->steps_left -= REFUSAL_STEPS;
    return fail(v->error, ERROR_INVALID, "%s%s %s", place->parent ? "parameter " : "the parameters",
                buf_text(&path), fault);
}

static int give_up(Validation *v, const Place *place)
{
    refuse(v, place, "cannot be checked within the limits on steps and nesting");
    v->gave_up = true;
    return -1;
}

static long double number_of(const json_t *json)
{
    return json_is_integer(json) ? (long double)json_integer_value(json) : json_real_value(json);
}

/* As many as show it the way it was written. */
static int digits_of(const json_t *number)
{
    return json_is_integer(number) ? 19 : 15;
}

static bool equal(const json_t *a, const json_t *b, int64_t *steps_left)
{
    *steps_left -= 1 + (int64_t)json_string_length(a) / 256;
    if (json_is_number(a) && json_is_number(b))
        return number_of(a) == number_of(b);
    if (!a || !b || json_typeof(a) != json_typeof(b) ||
        json_object_size(a) != json_object_size(b) || json_array_size(a) != json_array_size(b))
        return false;

    JSON_EACH_MEMBER(key, member, a)
        if (!equal(member, json_object_get(b, key), steps_left))
            return false;
    for (size_t i = 0; i < json_array_size(a); i++)
        if (!equal(json_array_get(a, i), json_array_get(b, i), steps_left))
            return false;
    return !json_is_string(a) || json_equal(a, b);
}

bool schema_values_equal(const json_t *a, const json_t *b)
{
    return equal(a, b, &(int64_t){0});
}

/* An array's items, an object's keys or a single value, for a message. */
static char *listing(Validation *v, const json_t *json)
{
    AUTO(json_t) *items = json_is_array(json) ? json_incref((json_t *)json) : json_array();
    JSON_EACH_MEMBER(key, member, json)
        json_array_append_new(items, json_string(key));
    if (json && !json_is_array(json) && !json_is_object(json))
        json_array_append(items, (json_t *)json);

    AUTO(Buf) text = buf_make(LISTING_MAX);
    JSON_EACH(item, items) {
        AUTO(char) *shown = *json_text(item) ? xstrdup(json_text(item)) : json_print(item);
        buf_add_item(&text, shown);
        v->steps_left -= REFUSAL_STEPS;
    }
    return format("%s%s", buf_text(&text), text.overflowed ? ", …" : text.size ? "" : "none");
}

static int check_type(Validation *v, const json_t *schema, const Place *place)
{
    static const char *const names[] = {
        [JSON_OBJECT] = "object",   [JSON_ARRAY] = "array", [JSON_STRING] = "string",
        [JSON_INTEGER] = "integer", [JSON_REAL] = "number", [JSON_TRUE] = "boolean",
        [JSON_FALSE] = "boolean",   [JSON_NULL] = "null",
    };
    const json_t *types = json_at(schema, "type");
    const char *actual = names[json_typeof(place->value)];
    const char *wider = json_is_number(place->value) ? "number" : actual;
    if (!types || streq(json_text(types), actual) || streq(json_text(types), wider) ||
        json_contains(types, actual) || json_contains(types, wider))
        return 0;

    AUTO(char) *wanted = listing(v, types);
    return refuse(v, place, "must be of type %s, not %s", wanted, actual);
}

static int check_choices(Validation *v, const json_t *schema, const Place *place)
{
    const json_t *only = json_at(schema, "const"), *choices = json_at(schema, "enum");
    if (only && !equal(only, place->value, &v->steps_left))
        return refuse(v, place, "must be the schema's constant");
    if (!json_is_array(choices))
        return 0;

    JSON_EACH(choice, choices)
        if (equal(choice, place->value, &v->steps_left))
            return 0;
    AUTO(char) *allowed = listing(v, choices);
    return refuse(v, place, "must be one of: %s", allowed);
}

/* `sign` is 1 for a lower bound and -1 for an upper one. */
static int check_bound(Validation *v, const Place *place, const json_t *bound, bool exclusive,
                       int sign)
{
    static const char *const words[2][2] = {{"at most", "less than"}, {"at least", "more than"}};
    long double margin = sign * (number_of(place->value) - number_of(bound));
    if (!json_is_number(bound) || margin > 0 || (margin == 0 && !exclusive))
        return 0;
    return refuse(v, place, "must be %s %.*Lg", words[sign > 0][exclusive], digits_of(bound),
                  number_of(bound));
}

static bool is_multiple(const json_t *value, const json_t *divisor)
{
    if (json_is_integer(value) && json_is_integer(divisor))
        return json_integer_value(value) % json_integer_value(divisor) == 0;

    /* Decimal fractions are inexact in binary, so the quotient may be off in its last digits. */
    double quotient = fabs(json_number_value(value) / json_number_value(divisor));
    return quotient > 0x1p53 ||
           fabs(quotient - (double)(int64_t)(quotient + 0.5)) <= quotient * 1e-15;
}

static int check_number(Validation *v, const json_t *schema, const Place *place)
{
    const json_t *above = json_at(schema, "exclusiveMinimum");
    const json_t *below = json_at(schema, "exclusiveMaximum");
    if (check_bound(v, place, json_at(schema, "minimum"), json_is_true(above), 1) < 0 ||
        check_bound(v, place, json_at(schema, "maximum"), json_is_true(below), -1) < 0 ||
        check_bound(v, place, above, true, 1) < 0 || check_bound(v, place, below, true, -1) < 0)
        return -1;

    const json_t *divisor = json_at(schema, "multipleOf");
    if (json_number_value(divisor) > 0 && !is_multiple(place->value, divisor))
        return refuse(v, place, "must be a multiple of %.*Lg", digits_of(divisor),
                      number_of(divisor));
    return 0;
}

static int check_count(Validation *v, const Place *place, size_t count, const json_t *least,
                       const json_t *most, const char *unit)
{
    if (json_is_number(least) && count < number_of(least))
        return refuse(v, place, "must have at least %.0Lf %s", number_of(least), unit);
    if (json_is_number(most) && count > number_of(most))
        return refuse(v, place, "must have at most %.0Lf %s", number_of(most), unit);
    return 0;
}

static int check_string(Validation *v, const json_t *schema, const Place *place)
{
    const char *text = json_text(place->value), *pattern = json_text_at(schema, "pattern");
    size_t size = json_string_length(place->value), characters = 0;
    for (size_t i = 0; i < size; i++)
        characters += (text[i] & 0xc0) != 0x80;
    v->steps_left -= (int64_t)size / 16;
    if (check_count(v, place, characters, json_at(schema, "minLength"),
                    json_at(schema, "maxLength"), "characters") < 0)
        return -1;

    PatternVerdict verdict =
        *pattern ? pattern_search(pattern, text, size, &v->steps_left) : PATTERN_MATCHES;
    if (verdict == PATTERN_DIFFERS)
        return refuse(v, place, "must match the pattern %.*s", LISTING_MAX, pattern);
    return verdict == PATTERN_MATCHES ? 0 : give_up(v, place);
}

static int check_unique(Validation *v, const Place *place)
{
    const json_t *array = place->value;
    for (size_t i = 0; i < json_array_size(array); i++) {
        for (size_t earlier = 0; earlier < i; earlier++)
            if (equal(json_array_get(array, i), json_array_get(array, earlier), &v->steps_left))
                return refuse(v, place, "must not hold the same item twice");
        if (v->steps_left < 0)
            return give_up(v, place);
    }
    return 0;
}

static int check_array(Validation *v, const json_t *schema, const Place *place)
{
    const json_t *items = json_at(schema, "items"), *rest = json_at(schema, "additionalItems");
    size_t count = json_array_size(place->value);
    if (check_count(v, place, count, json_at(schema, "minItems"), json_at(schema, "maxItems"),
                    "items") < 0)
        return -1;

    for (size_t i = 0; i < count; i++) {
        const json_t *rule = json_is_array(items) ? json_array_get(items, i) ?: rest : items;
        if (validate(v, rule, &(Place){json_array_get(place->value, i), place, NULL, i}) < 0)
            return -1;
    }
    return json_bool_at(schema, "uniqueItems") ? check_unique(v, place) : 0;
}

static int check_member(Validation *v, const json_t *schema, const Place *member)
{
    const json_t *properties = json_at(schema, "properties");
    bool declared = json_object_get(properties, member->key);
    if (validate(v, json_object_get(properties, member->key), member) < 0)
        return -1;

    JSON_EACH_MEMBER(pattern, rule, json_at(schema, "patternProperties")) {
        PatternVerdict verdict =
            pattern_search(pattern, member->key, strlen(member->key), &v->steps_left);
        if (verdict == PATTERN_UNDECIDED)
            return give_up(v, member);
        if (verdict == PATTERN_MATCHES && validate(v, rule, member) < 0)
            return -1;
        declared |= verdict == PATTERN_MATCHES;
    }

    const json_t *others = declared ? NULL : json_at(schema, "additionalProperties");
    if (!json_is_false(others))
        return validate(v, others, member);
    AUTO(char) *known = listing(v, properties);
    return refuse(v, member, "is not declared; the plan has: %s", known);
}

static int check_present(Validation *v, const json_t *names, const Place *place, const char *with)
{
    v->steps_left -= (int64_t)json_array_size(names);
    JSON_EACH(name, names)
        if (!json_object_get(place->value, json_text(name)))
            return refuse(v, &(Place){NULL, place, json_text(name)}, "is required%s%s",
                          *with ? " with " : "", with);
    return 0;
}

static int check_object(Validation *v, const json_t *schema, const Place *place)
{
    JSON_EACH_MEMBER(key, member, place->value) {
        const json_t *needs = json_object_get(json_at(schema, "dependencies"), key);
        if (check_member(v, schema, &(Place){member, place, key}) < 0 ||
            check_present(v, needs, place, key) < 0 || validate(v, needs, place) < 0)
            return -1;
    }
    if (check_present(v, json_at(schema, "required"), place, "") < 0)
        return -1;
    return check_count(v, place, json_object_size(place->value), json_at(schema, "minProperties"),
                       json_at(schema, "maxProperties"), "members");
}

static int check_alternatives(Validation *v, const json_t *alternatives, const Place *place,
                              bool exactly_one)
{
    AUTO(Buf) faults = buf_make(2 * LISTING_MAX);
    size_t fitting = 0;
    JSON_EACH(alternative, alternatives) {
        if (validate(v, alternative, place) == 0)
            fitting++;
        else
            buf_printf(&faults, "%s%s", faults.size ? "; or " : "", v->error->message);
        if (v->gave_up || (fitting > 0 && !exactly_one))
            return v->gave_up ? -1 : 0;
    }

    if (fitting > 1)
        return refuse(v, place, "must fit only one of the schema's alternatives");
    if (fitting == 0 && json_array_size(alternatives) > 0)
        return refuse(v, place, "must fit one of the schema's alternatives: %s", buf_text(&faults));
    return 0;
}

static int check_combinations(Validation *v, const json_t *schema, const Place *place)
{
    JSON_EACH(part, json_at(schema, "allOf"))
        if (validate(v, part, place) < 0)
            return -1;
    if (check_alternatives(v, json_at(schema, "anyOf"), place, false) < 0 ||
        check_alternatives(v, json_at(schema, "oneOf"), place, true) < 0)
        return -1;

    const json_t *excluded = json_at(schema, "not");
    if (excluded && (validate(v, excluded, place) == 0 || v->gave_up))
        return refuse(v, place, "must not be what the schema excludes");
    return 0;
}

static const json_t *referred_to(Validation *v, const json_t *schema)
{
    int64_t steps = REFUSAL_STEPS;
    const json_t *target = reference_resolve(v->root, json_text_at(schema, "$ref"), &steps);
    v->steps_left -= steps;
    return target;
}

static int apply_keywords(Validation *v, const json_t *schema, const Place *place)
{
    if (json_is_string(json_at(schema, "$ref"))) {
        const json_t *target = referred_to(v, schema);
        return target ? validate(v, target, place) : give_up(v, place);
    }

    const json_t *value = place->value;
    if (check_type(v, schema, place) < 0 || check_choices(v, schema, place) < 0 ||
        (json_is_number(value) && check_number(v, schema, place) < 0) ||
        (json_is_string(value) && check_string(v, schema, place) < 0) ||
        (json_is_array(value) && check_array(v, schema, place) < 0) ||
        (json_is_object(value) && check_object(v, schema, place) < 0))
        return -1;
    return check_combinations(v, schema, place);
}

/* What is neither an object nor `false` allows anything. */
static int validate(Validation *v, const json_t *schema, const Place *place)
{
    v->steps_left -= json_is_object(schema) ? 10 : 1;
    if (v->steps_left < 0 || v->nesting >= SCHEMA_NESTING_MAX)
        return give_up(v, place);
    if (!json_is_object(schema))
        return json_is_false(schema) ? refuse(v, place, "must not be given") : 0;

    v->nesting++;
    int result = apply_keywords(v, schema, place);
    v->nesting--;
    return result;
}

int schema_validate(const json_t *schema, const json_t *value, Error *error)
{
    /* A failed alternative leaves its error message behind even when the whole succeeds. */
    Error problem;
    Validation v = {schema, SCHEMA_STEPS_MAX, .error = &problem};
    if (validate(&v, schema, &(Place){value}) == 0)
        return 0;
    *error = problem;
    return -1;
}

/* It descends only into what was given, so a default that refers to itself adds nothing more. */
static void fill(Validation *v, const json_t *schema, json_t *value, int nesting)
{
    if (!json_is_object(value) || !schema || nesting > SCHEMA_NESTING_MAX || --v->steps_left < 0)
        return;
    if (json_is_string(json_at(schema, "$ref"))) {
        fill(v, referred_to(v, schema), value, nesting + 1);
        return;
    }

    JSON_EACH_MEMBER(name, property, json_at(schema, "properties")) {
        json_t *given = json_object_get(value, name), *fallback = json_at(property, "default");
        v->steps_left--;
        if (given)
            fill(v, property, given, nesting + 1);
        else if (fallback && validate(v, property, &(Place){fallback}) == 0)
            json_object_set_new(value, name, json_deep_copy(fallback));
    }
    JSON_EACH(part, json_at(schema, "allOf"))
        fill(v, part, value, nesting + 1);
}

void schema_fill_defaults(const json_t *schema, json_t *value)
{
    Error ignored;
    fill(&(Validation){schema, SCHEMA_STEPS_MAX, .error = &ignored}, schema, value, 0);
}
