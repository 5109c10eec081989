#include "test/unit/unit.h"

#include "reconcilers/salt/client/jid.h"
#include "reconcilers/salt/client/python_json.h"
#include "reconcilers/salt/client/sse.h"

static bool wants(UNUSED void *data, const char *tag)
{
    return starts_with(tag, "ours");
}

static void on_event(void *data, const char *tag, Span json)
{
    buf_printf(data, "%s=%.*s;", tag, (int)json.size, json.data ?: "");
}

TEST(a_stream_may_be_split_anywhere)
{
    static const char text[] =
        "retry: 400\ntag: other\ndata: {}\n\ntag: ours/1\ndata: {\"a\": 1}\n\n"
        "data: stray\n\ntag: ours/2\r\ndata: 2\r\n\r\ntag: ours/3\ndata: cut";
    for (size_t piece = 1; piece < sizeof text; piece++) {
        AUTO(Buf) seen = buf_make(BUF_UNLIMITED);
        AUTO(Sse) sse = {wants, on_event, &seen};
        for (size_t at = 0; at < strlen(text); at += piece)
            sse_feed(&sse, text + at, MIN(piece, strlen(text) - at));
        assert_string_equal(buf_text(&seen), "ours/1={\"a\": 1};ours/2=2;");
    }
}

static void feed_large(Sse *sse, const char *start, size_t memory_max)
{
    char filler[4 * KIB];
    memset(filler, 'x', sizeof filler);
    sse_feed(sse, start, strlen(start));
    for (size_t size = 0; size <= SSE_EVENT_MAX; size += sizeof filler) {
        sse_feed(sse, filler, sizeof filler);
        assert_true(sse->line.capacity <= memory_max + 1);
    }
    sse_feed(sse, "\n\n", 2);
}

TEST(only_a_wanted_event_takes_memory_and_only_so_much)
{
    AUTO(Buf) seen = buf_make(BUF_UNLIMITED);
    AUTO(Sse) sse = {wants, on_event, &seen};
    feed_large(&sse, "tag: other\ndata: ", SSE_TAG_MAX);
    feed_large(&sse, "tag: ours", SSE_TAG_MAX);
    feed_large(&sse, "tag: ours/large\ndata: ", SSE_EVENT_MAX);
    feed_large(&sse, "tag: ours/small\ndata: 1\n", SSE_TAG_MAX);
    assert_string_equal(buf_text(&seen), "ours/large=;ours/small=1;");
}

TEST(what_python_writes_is_read)
{
    AUTO(char) *text = quoted("{'a\\u0000': [NaN, -Infinity, 18446744073709551615, -7, 1e+30], "
                              "'b': 'NaN \\udc80\\ud83d \\ud83d\\ude00 \\\\u0000 \\''}");
    AUTO(json_t) *json = NULL;
    Error error;
    assert_int_equal(python_json_parse(span_of(text), &json, &error), 0);
    assert_json(json, "{'a�': [null, null, null, -7, 1e30], 'b': 'NaN �� 😀 \\\\u0000 \\''}");

    static const char *const broken[] = {"", "[NaN", "\"\\", "\"\\ud83d", "<html>"};
    for (size_t i = 0; i < COUNT(broken); i++)
        assert_int_equal(python_json_parse(span_of(broken[i]), &json, &error), -1);
}

TEST(a_jid_is_twenty_digits_and_perhaps_a_process_id)
{
    assert_string_equal(jid_from("20261225054454953601_4242").text, "20261225054454953601_4242");
    assert_string_equal(jid_from("2026122505445495360").text, "");
    assert_string_equal(jid_from("20261225054454953601/ret").text, "");
    assert_string_equal(jid_from("20261225054454953601_12345678901234567890").text, "");
}

RUN_TESTS(CASE(a_stream_may_be_split_anywhere),
          CASE(only_a_wanted_event_takes_memory_and_only_so_much), CASE(what_python_writes_is_read),
          CASE(a_jid_is_twenty_digits_and_perhaps_a_process_id))
