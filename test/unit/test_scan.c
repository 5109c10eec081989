#include "test/unit/unit.h"

#include "watch/kube/framer.h"

static char *string_at(const char *text, const char *path)
{
    return scan_string(scan_path(span_of(text), path));
}

TEST(a_path_skips_strings_that_look_like_structure)
{
    const char *text =
        "{\"a\":\"}\\\"b\\\":{\", \"l\":[{\"b\":1}], \"b\" : {\"c\":\"x\\u00e9\\n\"}}";
    assert_owned_equal(string_at(text, "b.c"), "xé\n");
    assert_owned_equal(string_at(text, "b.d"), "");
    assert_owned_equal(string_at(text, "l.b"), "");
}

TEST(a_value_of_another_type_reads_as_absent)
{
    Span text = span_of("{\"n\":-42,\"s\":\"7\"}");
    assert_int_equal(scan_int(scan_member(text, "n")), -42);
    assert_int_equal(scan_int(scan_member(text, "s")), 0);
    assert_owned_equal(scan_string(scan_member(text, "n")), "");
}

TEST(cut_text_is_never_read_past_its_end)
{
    const char *text = "{\"a\":[1,{\"x\":\"\\\\\"}],\"b\":{\"c\":\"d\\\"e\"}}";
    for (size_t size = 1; size < strlen(text); size++) {
        AUTO(char) *cut = xmemdup(text, size);
        AUTO(char) *value = scan_string(scan_path((Span){cut, size}, "b.c"));
        assert_true(!*value || streq(value, "d\"e"));
    }
}

static void collect(void *data, Span frame)
{
    json_array_append_new(data, json_stringn(frame.size ? frame.data : "", frame.size));
}

TEST(frames_are_whole_wherever_the_stream_is_split)
{
    const char *stream = "{\"a\":\"}\\\"{\"}\n{\"b\":[{}]}\n{\"unfinished\":";
    for (size_t split = 0; split <= strlen(stream); split++) {
        AUTO(json_t) *frames = json_array();
        Framer framer = framer_make(0, collect, frames);
        framer_feed(&framer, stream, split);
        framer_feed(&framer, stream + split, strlen(stream) - split);
        framer_done(&framer);

        assert_int_equal(json_array_size(frames), 2);
        assert_string_equal(json_text(json_array_get(frames, 0)), "{\"a\":\"}\\\"{\"}");
        assert_string_equal(json_text(json_array_get(frames, 1)), "{\"b\":[{}]}");
    }
}

TEST(an_oversized_frame_is_skipped_and_the_next_is_read)
{
    AUTO(json_t) *frames = json_array();
    AUTO(char) *huge = format("{\"a\":\"%*s\"}{}", (int)FRAME_MAX, "");
    Framer framer = framer_make(0, collect, frames);
    framer_feed(&framer, huge, strlen(huge));
    framer_done(&framer);
    assert_json(frames, "['', '{}']");
}

RUN_TESTS(CASE(a_path_skips_strings_that_look_like_structure),
          CASE(a_value_of_another_type_reads_as_absent), CASE(cut_text_is_never_read_past_its_end),
          CASE(frames_are_whole_wherever_the_stream_is_split),
          CASE(an_oversized_frame_is_skipped_and_the_next_is_read))
