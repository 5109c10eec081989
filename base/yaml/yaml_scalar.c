#include "base/yaml/yaml_scalar.h"

#include <ctype.h>
#include <errno.h>

#include "base/text.h"

#define DIGITS "0123456789"

static bool is_word(const char *text, const char *words)
{
    return strlen(text) <= strlen("false") && list_contains(words, text);
}

static json_t *resolve_word(const char *text, YamlDialect dialect)
{
    if (!*text || is_word(text, "~ null Null NULL"))
        return json_null();
    if (is_word(text, "true True TRUE yes Yes YES on On ON"))
        return json_true();
    if (is_word(text, "false False FALSE no No NO off Off OFF"))
        return json_false();
    if (dialect == YAML_KUBECTL && is_word(text, "y Y n N"))
        return json_boolean(tolower(*text) == 'y');
    return NULL;
}

static json_t *resolve_integer(const char *text, YamlDialect dialect)
{
    bool negative = *text == '-';
    text += negative || *text == '+';

    int base = *text == '0' ? 8 : 10;
    if (starts_with(text, "0x") || starts_with(text, "0b") ||
        (dialect == YAML_KUBECTL && starts_with(text, "0o"))) {
        base = text[1] == 'x' ? 16 : text[1] == 'b' ? 2 : 8;
        text += 2;
    }
    if (!isxdigit((unsigned char)*text))
        return NULL;

    char *end = NULL;
    errno = 0;
    long long value = strtoll(text, &end, base);
    return errno || *end ? NULL : json_integer(negative ? -value : value);
}

static json_t *resolve_real(const char *text, YamlDialect dialect)
{
    const char *exponent = strpbrk(text, "eE");
    bool point = strchr(text, '.');
    if (text[strspn(text, DIGITS "+-.eE")] || (!point && !exponent))
        return NULL;
    /* PyYAML wants a point, and a sign in the exponent. */
    if (dialect == YAML_PYTHON && (!point || (exponent && isdigit((unsigned char)exponent[1]))))
        return NULL;

    char *end = NULL;
    double value = strtod(text, &end);
    return end == text || *end ? NULL : json_real(value);
}

json_t *yaml_resolve(const char *text, YamlDialect dialect)
{
    json_t *value = resolve_word(text, dialect);
    if (!value && strchr(DIGITS "+-.", *text)) {
        AUTO(char) *number = text_replace(text, "_", "");
        value = resolve_integer(number, dialect) ?: resolve_real(number, dialect);
    }
    return value ? value : json_string(text);
}
