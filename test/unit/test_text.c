#include "test/unit/unit.h"

#include "base/base64.h"
#include "base/buf.h"
#include "base/clock.h"
#include "base/digest.h"
#include "base/http/url.h"

TEST(long_text_is_cut_between_characters)
{
    assert_owned_equal(text_clean("ééééé", 10), "ééééé");
    assert_owned_equal(text_clean("ééééé", 9), "ééé…");
    assert_owned_equal(text_clean("ééééé", 8), "éé…");
    assert_owned_equal(text_clean("abcdef", 2), "");
}

TEST(invalid_bytes_and_terminal_escapes_are_replaced)
{
    assert_owned_equal(text_clean("a\xff-\x1b[0m\r\n", 99), "a�-�[0m\n");
    assert_owned_equal(text_clean("\xed\xa0\x80", 99), "���");
    assert_owned_equal(text_clean("cut\xe2\x82", 99), "cut��");
}

TEST(a_buffer_drops_everything_from_its_overflow_on)
{
    AUTO(Buf) buf = buf_make(4);
    buf_add_text(&buf, "abc");
    buf_add_text(&buf, "de");
    buf_add_text(&buf, "f");
    assert_true(buf.overflowed);
    assert_string_equal(buf_text(&buf), "abc");
}

TEST(a_list_is_cut_between_its_items)
{
    AUTO(Buf) list = buf_make(8);
    buf_add_item(&list, "a");
    buf_add_item(&list, "bc");
    buf_add_item(&list, "de");
    assert_string_equal(buf_text(&list), "a, bc");
}

TEST(durations_read_as_in_go)
{
    Usec value = 0;
    assert_true(duration_parse("1h30m", &value) && value == 90 * MINUTES);
    assert_true(duration_parse("1.5s", &value) && value == 1500 * MILLISECONDS);
    assert_true(duration_parse("250ms", &value) && value == 250 * MILLISECONDS);
    assert_string_equal(duration_text(90 * MINUTES + 5 * SECONDS).text, "1h30m5s");

    const char *wrong[] = {"", "5", "-1s", "1d", "s", "1.2.3s", "1s ", "99999999999999999999h"};
    for (size_t i = 0; i < COUNT(wrong); i++)
        assert_false(duration_parse(wrong[i], &value));
}

TEST(timestamps_keep_their_zone_and_fraction)
{
    Usec value = 0;
    assert_true(time_parse("2024-02-29T01:02:03.25+01:00", &value));
    assert_string_equal(time_text_micro(value).text, "2024-02-29T00:02:03.250000Z");
    assert_string_equal(time_text(value).text, "2024-02-29T00:02:03Z");
    assert_false(time_parse("2024-02-29", &value));
}

TEST(base64_ignores_line_breaks_and_refuses_the_rest)
{
    assert_owned_equal(base64_encode("lastop!", 7), "bGFzdG9wIQ==");
    assert_owned_equal(base64_decode("bGFz\r\ndG9wIQ==\n", NULL), "lastop!");
    assert_null(base64_decode("bGFz-G9w", NULL));
    assert_null(base64_decode("bGF*", NULL));
}

TEST(digests_match_the_published_vectors)
{
    assert_string_equal(digest_of(DIGEST_MD5, "abc").hex, "900150983cd24fb0d6963f7d28e17f72");
    assert_true(starts_with(digest_of(DIGEST_SHA256, "abc").hex, "ba7816bf8f01cfea414140de5dae"));
}

TEST(escaped_text_stays_one_path_segment)
{
    assert_owned_equal(url_escape("a b/c?d=é"), "a%20b%2Fc%3Fd%3D%C3%A9");
    assert_owned_equal(url_escape(".."), "%2E%2E");
}

static bool listed(const char *text, const char *list)
{
    AUTO(Url) url = {0};
    Error error;
    assert_int_equal(url_parse(text, &url, &error), 0);
    return url_is_listed(&url, list);
}

TEST(no_proxy_takes_domains_blocks_and_ports)
{
    assert_true(listed("https://osm.Example.org/x", "other, .example.org"));
    assert_false(listed("https://badexample.org", "example.org"));
    assert_true(listed("https://10.96.0.1", "10.96.0.0/12"));
    assert_false(listed("https://10.112.0.1", "10.96.0.0/12"));
    assert_true(listed("https://[fd00::1]:6443", "fd00::/8"));
    assert_true(listed("http://osm:9999", "osm:9999"));
    assert_false(listed("http://osm", "osm:9999"));
}

RUN_TESTS(CASE(long_text_is_cut_between_characters),
          CASE(invalid_bytes_and_terminal_escapes_are_replaced),
          CASE(a_buffer_drops_everything_from_its_overflow_on),
          CASE(a_list_is_cut_between_its_items), CASE(durations_read_as_in_go),
          CASE(timestamps_keep_their_zone_and_fraction),
          CASE(base64_ignores_line_breaks_and_refuses_the_rest),
          CASE(digests_match_the_published_vectors), CASE(escaped_text_stays_one_path_segment),
          CASE(no_proxy_takes_domains_blocks_and_ports))
