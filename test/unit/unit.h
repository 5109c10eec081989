/* What every unit test includes. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail /* base/error.h has the name */

#include "base/json.h"
#include "base/text.h"

#define TEST(name) static void name(UNUSED void **state)

/* `RUN_TESTS(CASE(a), CASE(b))` is the program's main. */
#define CASE(name) cmocka_unit_test(name)
#define RUN_TESTS(...)                                                                             \
    int main(void)                                                                                 \
    {                                                                                              \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        return cmocka_run_group_tests(tests, NULL, NULL);                                          \
    }

/* Compares a new string, and frees it. */
#define assert_owned_equal(owned, expected)                                                        \
    do {                                                                                           \
        AUTO(char) *actual_ = (owned);                                                             \
        assert_string_equal(actual_, (expected));                                                  \
    } while (0)

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (!strstr((text), (part)))                                                               \
            assert_string_equal((text), (part));                                                   \
    } while (0)

/* JSON written with single quotes, which need no escaping in C. */
static inline char *quoted(const char *text)
{
    return text_replace(text, "'", "\"");
}

static inline json_t *tree(const char *text)
{
    AUTO(char) *proper = quoted(text);
    json_t *json = json_loads(proper, JSON_DECODE_ANY, NULL);
    assert_non_null(json);
    return json;
}

#define assert_json(actual, expected)                                                              \
    do {                                                                                           \
        AUTO(json_t) *tree_ = tree(expected);                                                      \
        AUTO(char) *wanted_ = json_print(tree_);                                                   \
        assert_owned_equal(json_print(actual), wanted_);                                           \
    } while (0)

/* For property tests: the next of a sequence that `*seed` decides, below `bound`. */
static inline size_t draw(uint64_t *seed, size_t bound)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (*seed >> 33) % bound;
}
