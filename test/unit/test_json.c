#include "test/unit/unit.h"

#include "base/json.h"

static json_t *read_exact(const char *text)
{
    return json_read_exact(text, strlen(text), 0);
}

TEST(any_number_prints_as_it_was_read_even_after_being_stored)
{
    const char *text =
        "[0.1,-0,1.10,1E+400,-9223372036854775809,{\"a\\\"1.5\":\"\\\\\",\"b\":2e0}]";
    AUTO(json_t) *json = read_exact(text);
    AUTO(char) *stored = json_print(json);
    AUTO(json_t) *loaded = json_read(stored, strlen(stored), 0);
    assert_owned_equal(json_print_exact(loaded), text);
    assert_owned_equal(json_print_word(loaded), text);
}

TEST(an_integer_that_fits_stays_one)
{
    AUTO(json_t) *json = read_exact("{\"port\": 5432, \"least\": -9223372036854775808}");
    assert_int_equal(json_int_at(json, "port"), 5432);
    assert_true(json_int_at(json, "least") == INT64_MIN);
}

TEST(a_malformed_number_is_not_mended)
{
    static const char *const texts[] = {"[01]",  "[1.]",    "[.5]",    "[1e]",
                                        "[--1]", "[1.5.5]", "{1.5:1}", "[\"\\"};
    for (size_t i = 0; i < COUNT(texts); i++)
        assert_null(read_exact(texts[i]));
    assert_null(json_read_exact("[1]\0x", 5, 0));
}

TEST(only_a_number_is_ever_printed_without_its_quotes)
{
    AUTO(json_t) *json = json_pack("[{ss}]", JSON_EXACT_KEY, "1,true");
    assert_owned_equal(json_print_exact(json), "[{\"" JSON_EXACT_KEY "\":\"1,true\"}]");
}

TEST(sorting_keeps_equal_members_in_their_order)
{
    AUTO(json_t) *items =
        json_pack("[{ss ss} {ss ss} {ss ss} {ss} {ss ss}]", "key", "b", "id", "1", "key", "a", "id",
                  "2", "key", "b", "id", "3", "id", "4", "key", "a", "id", "5");
    AUTO(json_t) *sorted = json_sorted(items, "key", json_compare_texts);
    assert_owned_equal(json_join(sorted, "id", KIB), "4, 2, 5, 1, 3");
}

TEST(a_container_is_made_only_where_there_is_none)
{
    AUTO(json_t) *json = json_pack("{s[i] sn}", "kept", 1, "null");
    json_array_append_new(json_ensure_array(json, "kept"), json_integer(2));
    json_ensure_array(json, "new.list");
    json_ensure_object(json, "null");
    assert_owned_equal(json_print(json), "{\"kept\":[1,2],\"new\":{\"list\":[]},\"null\":{}}");
}

RUN_TESTS(CASE(sorting_keeps_equal_members_in_their_order),
          CASE(a_container_is_made_only_where_there_is_none),
          CASE(any_number_prints_as_it_was_read_even_after_being_stored),
          CASE(an_integer_that_fits_stays_one), CASE(a_malformed_number_is_not_mended),
          CASE(only_a_number_is_ever_printed_without_its_quotes))
