#include "reconcilers/osm/helm/scalar.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <regex.h>

#include "base/text.h"

/* The numbers of PyYAML's resolver.py, less those that Go does not know. */
#define PYTHON_NUMBER                                                                              \
    "^([-+]?(0b[01_]+|0[0-7_]+|0|[1-9][0-9_]*|0x[0-9a-fA-F_]+)|"                                   \
    "([-+]?[0-9][0-9_]*\\.[0-9_]*|\\.[0-9][0-9_]*)([eE][-+][0-9]+)?)$"
/* Those of yaml.v2's resolve.go. It first drops underscores, unless a point comes first. */
#define GO_INTEGER "^([-+]?0([xX][0-9a-fA-F]+|[oO][0-7]+|[bB][01]+)|0b[-+][01]+)$"
#define GO_FLOAT "^[-+]?(\\.[0-9]+|[0-9]+(\\.[0-9]*)?)([eE][-+]?[0-9]+)?$"
#define GO_FRACTION "^\\.[0-9]+(_[0-9]+)*([eE][-+]?[0-9]+(_[0-9]+)*)?$"

static regex_t python_number, go_integer, go_float, go_fraction;

static void compile_patterns(void)
{
    int flags = REG_EXTENDED | REG_NOSUB;
    if (regcomp(&python_number, PYTHON_NUMBER, flags) || regcomp(&go_integer, GO_INTEGER, flags) ||
        regcomp(&go_float, GO_FLOAT, flags) || regcomp(&go_fraction, GO_FRACTION, flags))
        abort();
}

static bool matches(const regex_t *pattern, const char *text)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile_patterns);
    return regexec(pattern, text, 0, NULL, 0) == 0;
}

static json_t *number_of(double value)
{
    bool is_whole = fabs(value) <= HELM_INTEGER_MAX && value == (double)(json_int_t)value;
    return is_whole ? json_integer((json_int_t)value) : json_real(value);
}

/* One that overflows stays a string. */
static json_t *read_integer(const char *digits, int base, bool negative)
{
    errno = 0;
    double value = (double)strtoull(digits, NULL, base);
    return errno ? NULL : number_of(negative ? -value : value);
}

static json_t *read_number(const char *text)
{
    const char *digits = text + strspn(text, "+-");
    bool negative = strchr(text, '-');
    if (matches(&go_integer, text)) {
        int base = strchr("xX", digits[1]) ? 16 : strchr("oO", digits[1]) ? 8 : 2;
        return read_integer(digits + 2 + strspn(digits + 2, "+-"), base, negative);
    }
    if (!matches(&go_float, text))
        return NULL;

    bool is_octal = *digits == '0' && !digits[strspn(digits, "01234567")];
    json_t *octal = is_octal ? read_integer(digits, 8, negative) : NULL;
    return octal ?: number_of(strtod(text, NULL)); /* NULL if that is infinite */
}

json_t *helm_scalar_misread(const char *text)
{
    if (*text && !text[1] && strchr("yYnN", *text))
        return json_boolean(*text == 'y' || *text == 'Y');
    if (!*text || !strchr("0123456789+-.", *text) ||
        text[strspn(text, "0123456789abcdefABCDEFoOxX+-._")] || matches(&python_number, text) ||
        (*text == '.' && !matches(&go_fraction, text)))
        return NULL;

    AUTO(char) *bare = text_replace(text, "_", "");
    return read_number(bare);
}
