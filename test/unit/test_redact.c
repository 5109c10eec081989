#include "test/unit/unit.h"

#include "base/base64.h"
#include "base/process.h"
#include "base/redact.h"
#include "base/text.h"

#define SECRET "open \"sesame\"/+é"

static char *masked(const char *text, const char *secret)
{
    AUTO(json_t) *secrets = json_pack("[o]", json_string_nocheck(secret));
    return redact(text, secrets);
}

TEST(a_secret_is_found_however_it_is_percent_encoded)
{
    static const char *const texts[] = {
        "p=" SECRET "&q",
        "p=open%20%22sesame%22%2F%2B%C3%A9&q",
        "p=open+%22sesame%22/%2b%c3%a9&q",
        "p=open%20%5C%22sesame%5C%22/+%5Cu00E9&q",
    };
    for (size_t i = 0; i < COUNT(texts); i++)
        assert_owned_equal(masked(texts[i], SECRET), "p=***&q");
    assert_owned_equal(masked("%00 100% a+b %zz %4", SECRET), "%00 100% a+b %zz %4");
    assert_owned_equal(masked("%00%61bc%", "abc"), "%00***%");
}

TEST(a_secret_is_found_at_any_place_within_base64)
{
    static const char *const forms[] = {SECRET, "open \\\"sesame\\\"/+é"};
    for (size_t i = 0; i < COUNT(forms); i++)
        for (int before = 0; before < 6; before++) {
            AUTO(char) *text = format("%.*s%s, and more", before, "login:", forms[i]);
            AUTO(char) *encoded = base64_encode(text, strlen(text));
            AUTO(char) *result = masked(encoded, SECRET);
            assert_contains(result, MASK);
            /* Only a character at either end may be left. */
            size_t hidden = strlen(encoded) - (strlen(result) - strlen(MASK));
            assert_true(hidden + 2 >= strlen(forms[i]) * 4 / 3);
        }
}

TEST(a_secret_need_not_be_text)
{
    assert_owned_equal(masked("a key\xff, a2V5/w==", "key\xff"), "a ***, ***");
    assert_owned_equal(masked("a keyÿ", "key\xff"), "a ***ÿ");
}

TEST(a_secret_is_found_wherever_it_was_cut)
{
    static const char *const forms[] = {
        SECRET,
        "open \\\"sesame\\\"/+\\u00E9",
        "ope%6E%20%22sesame%22%2F%2B%C3%A9",
        "b3BlbiAic2VzYW1lIi8rw6k=",
    };
    for (size_t i = 0; i < COUNT(forms); i++) {
        AUTO(char) *text = format("a%sb: %s, and more", ELLIPSIS, forms[i]);
        size_t start = strlen("a" ELLIPSIS "b: " ELLIPSIS);
        for (size_t kept = SECRET_LENGTH_MIN; kept <= strlen(forms[i]); kept++) {
            AUTO(char) *cut = text_clean(text, start + kept);
            assert_owned_equal(masked(cut, SECRET), "a" ELLIPSIS "b: " MASK ELLIPSIS);
        }
    }
    assert_owned_equal(masked("open, op" ELLIPSIS " open", SECRET), "open, op" ELLIPSIS " open");
}

TEST(a_programs_complaint_is_masked_before_it_is_cut)
{
    const char *const argv[] = {"sh", "-c", "printf '%0760d' 0 >&2; echo \"$0\" >&2; exit 1",
                                SECRET, NULL};
    AUTO(json_t) *secrets = json_pack("[s]", SECRET);
    AUTO(Buf) output = buf_make(KIB);
    Process process = {argv, (const char *[]){NULL}, MINUTES, .secrets = secrets};
    Error error;
    assert_int_equal(process_run(&process, &output, &error), -1);
    assert_true(ends_with(error.message, "000" MASK));
}

RUN_TESTS(CASE(a_secret_is_found_however_it_is_percent_encoded),
          CASE(a_secret_is_found_at_any_place_within_base64), CASE(a_secret_need_not_be_text),
          CASE(a_secret_is_found_wherever_it_was_cut),
          CASE(a_programs_complaint_is_masked_before_it_is_cut))
