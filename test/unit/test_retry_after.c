#include "test/unit/unit.h"

#include "base/http/retry_after.h"
#include "base/http/throttle.h"

#define DATED "HTTP/1.1 429 Too Many Requests\nDate: Sun, 06 Nov 1994 08:49:00 GMT\n"

static Usec delay_in(const char *lines)
{
    RetryAfter head = {0};
    AUTO(char) *text = xstrdup(lines);
    char *rest = text;
    for (const char *line; (line = strsep(&rest, "\n"));)
        retry_after_read(&head, line);
    return retry_after_delay(&head);
}

TEST(both_forms_are_read_and_bounded)
{
    static const struct {
        const char *head;
        Usec delay;
    } cases[] = {
        {"Retry-After: 120", 2 * MINUTES},
        {"retry-after:7 ", 7 * SECONDS},
        {"Retry-After: 1.5", 1500 * MILLISECONDS},
        {"Retry-After: 99999999999999999999999999", RETRY_AFTER_MAX},
        {DATED "Retry-After: Sun, 06 Nov 1994 08:49:37 GMT", 37 * SECONDS},
        {DATED "Retry-After: Sunday, 06-Nov-94 08:49:37 GMT", 37 * SECONDS},
        {DATED "Retry-After: Sun Nov  6 08:49:37 1994", 37 * SECONDS},
        {DATED "Retry-After: Sun, 06 Nov 1994 08:48:00 GMT", 0},
        {"Retry-After: Sun, 06 Nov 1994 08:49:37 GMT", 0},
        {"Retry-After: Fri, 31 Dec 9999 23:59:59 GMT", RETRY_AFTER_MAX},
        {"Retry-After: -5", 0},
        {"Retry-After: soon", 0},
        {"Retry-After:", 0},
        {"X-Retry-After: 5", 0},
        {"HTTP/1.1 302 Found\nRetry-After: 5\nHTTP/1.1 500 Error", 0},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_int_equal(delay_in(cases[i].head), cases[i].delay);
}

TEST(only_a_rate_limit_or_an_outage_throttles_and_only_that_peer)
{
    throttle_note("a", "a:80", 200, HOURS);
    throttle_note("a", "a:80", 422, HOURS);
    throttle_note("a", "a:80", 429, 0);
    assert_int_equal(throttle_of("a").until, 0);

    throttle_note("a", "a:80", 429, HOURS);
    throttle_note("a", "a:80", 503, SECONDS);
    assert_true(throttle_of("a").until > clock_now() + MINUTES);
    assert_contains(throttle_of("a").message, "a:80 answered HTTP 429");
    assert_int_equal(throttle_of("b").until, 0);
}

TEST(only_an_outage_holds_other_tenants_back)
{
    throttle_set_tenant("shop");
    throttle_note("limit", "limit:80", 429, HOURS);
    throttle_note("error", "error:80", 500, HOURS);
    throttle_note("outage", "outage:80", 503, HOURS);
    assert_true(throttle_of("limit").until && throttle_of("error").until);

    throttle_set_tenant("bank");
    assert_false(throttle_of("limit").until || throttle_of("error").until);
    assert_contains(throttle_of("outage").message, "HTTP 503");
    throttle_set_tenant(NULL);
}

RUN_TESTS(CASE(both_forms_are_read_and_bounded),
          CASE(only_a_rate_limit_or_an_outage_throttles_and_only_that_peer),
          CASE(only_an_outage_holds_other_tenants_back))
