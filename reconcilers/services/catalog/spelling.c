#include "reconcilers/services/catalog/spelling.h"

#include <ctype.h>
#include <strings.h>

#include "base/text.h"
#include "reconcilers/services/catalog/parameter_schema.h"

/* Longer text is near no known word. */
#define WORD_MAX 32

typedef struct {
    const char *noun;
    const char *keys;  /* comma-separated, as is the next */
    const char *flags; /* those of them that are booleans */
} Level;

static const Level BUNDLE = {
    "the top level", "alpha,async,bindable,description,id,image,metadata,name,plans,tags,version",
    "bindable"};
static const Level PLAN = {
    "a plan",
    "bind_parameters,bindable,default,description,free,id,metadata,name,parameters,updates_to",
    "bindable,free"};
static const Level PARAMETER = {
    "a parameter",
    "default,dependencies,description,display_group,display_type,enum,exclusive_maximum,"
    "exclusive_minimum,max_length,maximum,maxlength,min_length,minimum,multiple_of,name,pattern,"
    "required,title,type,updatable",
    "required,updatable"};

#define DISPLAY_TYPES "checkbox,password,select,text,textarea"

/* What other formats call a key of apb.yml. */
static const char *const synonyms[][2] = {
    {"bindingparameters", "bind_parameters"},
    {"bindparams", "bind_parameters"},
    {"choices", "enum"},
    {"format", "display_type"},
    {"max", "maximum"},
    {"min", "minimum"},
    {"mutable", "updatable"},
    {"options", "enum"},
    {"params", "parameters"},
    {"planupdateable", "updates_to"},
    {"regex", "pattern"},
};

typedef struct {
    char text[WORD_MAX + 1];
    size_t length;
} Letters;

/* So that "maxLength" and "max-length" are both "max_length". */
static Letters letters_of(const char *word)
{
    Letters letters = {0};
    for (; *word && letters.length < WORD_MAX; word++)
        if (!strchr("_- ", *word))
            letters.text[letters.length++] = (char)tolower((unsigned char)*word);
    return letters;
}

/* How many letters must be added, dropped, replaced or swapped with their neighbour. */
static size_t edit_distance(const Letters *a, const Letters *b)
{
    size_t d[WORD_MAX + 1][WORD_MAX + 1];
    for (size_t i = 0; i <= a->length; i++)
        for (size_t j = 0; j <= b->length; j++) {
            if (i == 0 || j == 0) {
                d[i][j] = i + j;
                continue;
            }
            size_t replaced = d[i - 1][j - 1] + (a->text[i - 1] != b->text[j - 1]);
            d[i][j] = MIN(replaced, MIN(d[i - 1][j], d[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a->text[i - 1] == b->text[j - 2] &&
                a->text[i - 2] == b->text[j - 1])
                d[i][j] = MIN(d[i][j], d[i - 2][j - 2] + 1);
        }
    return d[a->length][b->length];
}

/* The one of the comma-separated `known` that `word` is a near miss of, as a new string, or NULL.
 */
static char *nearest(const char *word, const char *known)
{
    Letters written = letters_of(word);
    for (size_t i = 0; i < COUNT(synonyms); i++)
        if (streq(written.text, synonyms[i][0]) && list_contains(known, synonyms[i][1]))
            return xstrdup(synonyms[i][1]);

    AUTO(char) *list = xstrdup(known);
    const char *best = NULL;
    size_t least = SIZE_MAX;
    for (char *rest = list, *candidate; (candidate = strsep(&rest, ","));) {
        Letters letters = letters_of(candidate);
        size_t distance = edit_distance(&written, &letters);
        if (distance < least && distance <= MIN(letters.length / 3, 3)) {
            best = candidate;
            least = distance;
        }
    }
    return best ? xstrdup(best) : NULL;
}

typedef struct {
    const Yaml *yaml;
    const json_t *mapping;
    const char *place; /* such as "plan small: ", or "" */
    Faults *faults;
} Section;

PRINTF(3, 4) static void note(const Section *s, const char *key, const char *pattern, ...)
{
    AUTO(char) *fault = FORMAT_ARGUMENTS(pattern);
    faults_add(s->faults, "line %d: %s%s", yaml_line(s->yaml, s->mapping, key), s->place, fault);
}

static const Level *level_with(const char *key)
{
    static const Level *const levels[] = {&PLAN, &PARAMETER, &BUNDLE};
    for (size_t i = 0; i < COUNT(levels); i++)
        if (list_contains(levels[i]->keys, key))
            return levels[i];
    return NULL;
}

/* Whether a plan has this very node, through a YAML alias. */
static bool is_anchor_for_plans(const json_t *definition, const json_t *value)
{
    JSON_EACH(plan, json_at(definition, "plans"))
        JSON_EACH_MEMBER(key, member, plan)
            if (member == value && json_array_size(value) > 0)
                return true;
    return false;
}

static void check_unknown_key(const Section *s, const Level *level, const char *key)
{
    if (*key == '_' || *key == '.' || starts_with(key, "x-"))
        return;
    AUTO(char) *meant = nearest(key, level->keys);
    const Level *home = level_with(key);
    if (home && !is_anchor_for_plans(s->mapping, json_object_get(s->mapping, key)))
        note(s, key, "%s is ignored here; it belongs to %s", key, home->noun);
    else if (meant)
        note(s, key, "%s is ignored; did you mean %s?", key, meant);
}

static void check_keys(const Section *s, const Level *level)
{
    JSON_EACH_MEMBER(key, value, s->mapping)
        if (!list_contains(level->keys, key))
            check_unknown_key(s, level, key);
        else if (list_contains(level->flags, key) && !json_is_null(value) &&
                 definition_flag(s->yaml, s->mapping, key, true) !=
                     definition_flag(s->yaml, s->mapping, key, false))
            note(s, key, "%s is neither true nor false; that is ignored", key);
}

static void check_parameter(const Section *plan, const json_t *parameter)
{
    AUTO(char) *place =
        format("plan %s, parameter %s: ", text_or(yaml_text(plan->yaml, plan->mapping, "name"), ""),
               text_or(yaml_text(plan->yaml, parameter, "name"), "without a name"));
    Section s = {plan->yaml, parameter, place, plan->faults};
    check_keys(&s, &PARAMETER);

    const char *display_type = json_text_at(parameter, "display_type");
    AUTO(char) *meant = nearest(display_type, DISPLAY_TYPES);
    if (meant && strcasecmp(display_type, meant) != 0)
        note(&s, "display_type", "the display_type %s is ignored; did you mean %s?", display_type,
             meant);

    const json_t *choices = json_at(parameter, "enum");
    if (choices && !json_is_null(choices) && !json_is_array(choices))
        note(&s, "enum", "enum is not a list; that is ignored");
}

void spelling_check(const Yaml *yaml, const json_t *definition, Faults *faults)
{
    check_keys(&(Section){yaml, definition, "", faults}, &BUNDLE);
    JSON_EACH(plan, json_at(definition, "plans")) {
        AUTO(char) *place =
            format("plan %s: ", text_or(yaml_text(yaml, plan, "name"), "without a name"));
        Section s = {yaml, plan, place, faults};
        check_keys(&s, &PLAN);
        JSON_EACH(parameter, json_at(plan, "parameters"))
            check_parameter(&s, parameter);
        JSON_EACH(parameter, json_at(plan, "bind_parameters"))
            check_parameter(&s, parameter);
    }
    JSON_EACH(repeat, yaml->repeated)
        faults_add(faults, "line %d: %s is given twice; the last one counts",
                   (int)json_int_at(repeat, "line"), json_text_at(repeat, "key"));
}
