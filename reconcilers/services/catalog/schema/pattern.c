#include "reconcilers/services/catalog/schema/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <string.h>

#define COMPILE_STEPS 200
#define BYTES_PER_STEP 16

DEFINE_AUTO(pcre2_code, pcre2_code_free)
DEFINE_AUTO(pcre2_match_data, pcre2_match_data_free)
DEFINE_AUTO(pcre2_match_context, pcre2_match_context_free)

static pcre2_code *compile(const char *pattern, Error *error)
{
    /* As in ECMAScript, `$` does not match before a final newline, and \uXXXX is a character. */
    uint32_t options = PCRE2_UTF | PCRE2_DOLLAR_ENDONLY | PCRE2_ALT_BSUX | PCRE2_NEVER_BACKSLASH_C |
                       PCRE2_AUTO_CALLOUT;
    if (strlen(pattern) > PATTERN_LENGTH_MAX) {
        error_set(error, ERROR_INVALID, "a pattern is longer than %d bytes", PATTERN_LENGTH_MAX);
        return NULL;
    }

    int code = 0;
    size_t offset = 0;
    pcre2_code *compiled =
        pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, options, &code, &offset, NULL);
    if (!compiled) {
        PCRE2_UCHAR problem[128];
        pcre2_get_error_message(code, problem, sizeof problem);
        error_set(error, ERROR_INVALID, "the pattern %.100s is malformed: %s", pattern,
                  (const char *)problem);
    }
    return compiled;
}

int pattern_check(const char *pattern, Error *error)
{
    AUTO(pcre2_code) *compiled = compile(pattern, error);
    return compiled ? 0 : -1;
}

typedef struct {
    int64_t *steps_left;
    size_t position;
} Meter;

/* PCRE2's own limit starts afresh at each position in the text, and misses long scans. */
static int on_step(pcre2_callout_block *block, void *data)
{
    Meter *meter = data;
    int64_t moved = llabs((int64_t)block->current_position - (int64_t)meter->position);
    meter->position = block->current_position;
    *meter->steps_left -= 1 + moved / BYTES_PER_STEP;
    return *meter->steps_left < 0 ? PCRE2_ERROR_CALLOUT : 0;
}

PatternVerdict pattern_search(const char *pattern, const char *text, size_t size,
                              int64_t *steps_left)
{
    Error ignored;
    *steps_left -= COMPILE_STEPS + (int64_t)strlen(pattern) + (int64_t)size / BYTES_PER_STEP;
    AUTO(pcre2_code) *compiled = *steps_left < 0 ? NULL : compile(pattern, &ignored);
    AUTO(pcre2_match_data) *match = pcre2_match_data_create(1, NULL);
    AUTO(pcre2_match_context) *context = pcre2_match_context_create(NULL);
    if (!compiled || !match || !context)
        return PATTERN_UNDECIDED;

    Meter meter = {steps_left};
    pcre2_set_callout(context, on_step, &meter);
    pcre2_set_heap_limit(context, PATTERN_HEAP_MAX / KIB);
    int result = pcre2_match(compiled, (PCRE2_SPTR)text, size, 0, 0, match, context);
    return result >= 0                     ? PATTERN_MATCHES
           : result == PCRE2_ERROR_NOMATCH ? PATTERN_DIFFERS
                                           : PATTERN_UNDECIDED;
}
