#include "base/yaml/yaml_hint.h"

#include "base/text.h"

typedef struct {
    const char *bytes, *name, *code;
} Character;

/* YAML takes none of these for white space. */
static const Character ODD_SPACES[] = {
    {"\u00a0", "a no-break space", "U+00A0"},
    {"\u2002", "an en space", "U+2002"},
    {"\u2003", "an em space", "U+2003"},
    {"\u2007", "a figure space", "U+2007"},
    {"\u2009", "a thin space", "U+2009"},
    {"\u200b", "a zero-width space", "U+200B"},
    {"\u202f", "a narrow no-break space", "U+202F"},
    {"\u2060", "a word joiner", "U+2060"},
    {"\u3000", "an ideographic space", "U+3000"},
    {"\ufeff", "a byte order mark", "U+FEFF"},
};

static const Character *odd_space_at(const char *text)
{
    for (size_t i = 0; i < COUNT(ODD_SPACES) && (unsigned char)*text >= 0x80; i++)
        if (starts_with(text, ODD_SPACES[i].bytes))
            return &ODD_SPACES[i];
    return NULL;
}

static const char *skip_spaces(const char *text)
{
    while (*text == ' ' || odd_space_at(text))
        text += *text == ' ' ? 1 : strlen(odd_space_at(text)->bytes);
    return text;
}

static const char *skip_word(const char *text)
{
    while (*text && *text != ' ' && !odd_space_at(text))
        text++;
    return text;
}

static char *name_odd_space(const char *text, const char *where)
{
    const Character *space = odd_space_at(text);
    return space ? format("%s %s, and YAML does not take %s for a space; replace or remove it",
                          space->name, where, space->code)
                 : NULL;
}

static char *hint_for_word(const char *text)
{
    const char *word = skip_spaces(text), *end = skip_word(word);
    if (*skip_spaces(end))
        return NULL;
    if ((starts_with(word, "“") && ends_with(word, "”")) ||
        (starts_with(word, "‘") && ends_with(word, "’")))
        return xstrdup("curly quotes would be part of the text; use straight ones");
    return name_odd_space(text, "comes before a word")
               ?: name_odd_space(end + strspn(end, " "), "follows a word");
}

/* `text` is where a key or a list's dash may stand. */
static char *hint_for_entry(const char *text)
{
    const char *end = skip_word(text);
    if (odd_space_at(text))
        return name_odd_space(text, "is in the indentation");
    if (end > text && end[-1] == ':')
        return name_odd_space(end, "follows a colon");
    if (end == text + 1 && *text == '-')
        return name_odd_space(end, "follows a dash");
    return NULL;
}

char *yaml_hint_for_scalar(const char *text, bool follows_key)
{
    return (follows_key ? NULL : hint_for_entry(text)) ?: hint_for_word(text);
}

/* Empty if there is no such line. */
static char *line_at(const char *text, int number)
{
    for (int line = 1; line < number && *text; text++)
        line += *text == '\n';
    return xstrndup(text, number > 0 ? strcspn(text, "\n") : 0);
}

/* The last line before `number` that is neither blank nor a comment, or 0. */
static int line_before(const char *text, int number)
{
    int found = 0;
    for (int line = 1; line < number && *text; line++) {
        if (!strchr("#\n", text[strspn(text, " ")]))
            found = line;
        text += strcspn(text, "\n");
        text += *text == '\n';
    }
    return found;
}

static char *hint_for_line(const char *line)
{
    line += strspn(line, " ");
    while (starts_with(line, "- "))
        line += 1 + strspn(line + 1, " ");

    const char *wide_colon = strstr(line, "：");
    if (starts_with(line, "```") || starts_with(line, "~~~"))
        return format("a Markdown code fence (%.3s) is not YAML; remove it", line);
    if (starts_with(line, "– ") || starts_with(line, "— "))
        return format("a list item starts with a long dash (%.3s); use -", line);
    if (wide_colon && wide_colon < line + strcspn(line, ": "))
        return xstrdup("a full-width colon (U+FF1A) follows a key; use : and a space");
    return hint_for_entry(line);
}

static char *hint_for_column(const char *line, int column)
{
    if (line[strspn(line, " ")] == '\t')
        return xstrdup("a tab is in the indentation, and YAML takes only spaces there");

    for (; *line && column > 0; column--)
        do
            line++;
        while ((*line & 0xc0) == 0x80);
    if (*line == '\t')
        return xstrdup("a tab stands where YAML takes only spaces");
    if (*line && strchr("@`%", *line))
        return format("a value that starts with %c must be quoted", *line);
    return name_odd_space(line, "is outside quotes");
}

char *yaml_hint_for_error(const char *text, YamlPlace place, int *ret_line)
{
    const int suspects[] = {place.line, line_before(text, place.line), place.context_line};
    for (size_t i = 0; i < COUNT(suspects); i++) {
        AUTO(char) *line = line_at(text, suspects[i]);
        char *hint = hint_for_line(line) ?: i == 0 ? hint_for_column(line, place.column) : NULL;
        if (hint) {
            *ret_line = suspects[i];
            return hint;
        }
    }
    return NULL;
}
