#include "test/unit/unit.h"

#include "controller/operation/operation.h"
#include "controller/runtime/lease.h"
#include "controller/runtime/names.h"
#include "controller/status/summary.h"

static Status begun(void)
{
    AUTO(json_t) *object = tree("{'metadata': {'name': 'a', 'generation': 3}}");
    Status status = status_open((StatusWriter){0}, NULL, object);
    operation_begin(&status, "provision", "starting");
    return status;
}

TEST(the_timeline_keeps_the_latest_and_cuts_each)
{
    AUTO(Status) status = begun();
    for (int step = 1; step <= 30; step++) {
        AUTO(char) *text = format("%d %2000s", step, "é");
        operation_describe(&status, "Running", step, text);
    }
    const json_t *timeline = json_at(status.draft, "lastOperation.timeline");
    const char *oldest = json_text_at(json_array_get(timeline, 0), "description");
    assert_int_equal(json_array_size(timeline), TIMELINE_MAX);
    assert_true(starts_with(oldest, "11 "));
    assert_int_equal(strlen(oldest), TIMELINE_ENTRY_MAX);
    assert_int_equal(strlen(operation_in(status.draft).description), DESCRIPTION_MAX);
}

TEST(saying_the_same_again_moves_no_timestamp)
{
    AUTO(Status) status = begun();
    json_put_text(status.draft, "lastOperation.updatedAt", "2020-01-01T00:00:00Z");
    AUTO(json_t) *before = json_deep_copy(json_at(status.draft, "lastOperation"));
    operation_describe(&status, "Running", NO_PROGRESS, "starting");
    assert_true(json_equal(before, json_at(status.draft, "lastOperation")));
}

TEST(only_success_makes_progress_100)
{
    AUTO(Status) status = begun();
    operation_describe(&status, "Running", 60, "60%");
    operation_describe(&status, "Running", NO_PROGRESS, "still going");
    operation_finish(&status, OPERATION_FAILED, "Broke", "it broke");
    assert_int_equal(json_int_at(status.draft, "lastOperation.progress"), 60);

    operation_begin(&status, "provision", "again");
    assert_null(json_at(status.draft, "lastOperation.progress"));
    operation_finish(&status, OPERATION_SUCCEEDED, "Done", "done");
    assert_int_equal(json_int_at(status.draft, "lastOperation.progress"), 100);
}

TEST(an_end_does_not_contradict_its_progress)
{
    AUTO(Status) status = begun();
    operation_finish(&status, OPERATION_SUCCEEDED, "Done", "80%: waiting");
    assert_string_equal(operation_in(status.draft).description, "provision succeeded");

    operation_begin(&status, "update", "again");
    operation_finish(&status, OPERATION_SUCCEEDED, "Done", "100%: it is up");
    assert_string_equal(operation_in(status.draft).description, "100%: it is up");

    operation_begin(&status, "update", "once more");
    operation_describe(&status, "Running", 100, "100%: it is up");
    operation_finish(&status, OPERATION_FAILED, "Broke", "it broke");
    assert_null(json_at(status.draft, "lastOperation.progress"));
}

static void assert_summary(Status *status, Health health, const char *reason, const char *expected)
{
    status_mark(status, health, reason, "text");
    AUTO(json_t) *summary = summary_of(status->draft);
    assert_json(summary, expected);
}

TEST(the_summary_shows_an_operation_only_while_the_conditions_are_about_it)
{
    AUTO(Status) status = begun();
    operation_describe(&status, "Running", 99, "nearly");
    assert_summary(&status, HEALTH_RECONCILING, "Running", "{'state':'InProgress','progress':99}");
    assert_summary(&status, HEALTH_STALLED, "Silent", "{'state':'Stalled'}");

    operation_finish(&status, OPERATION_FAILED, "Broke", "it broke");
    assert_summary(&status, HEALTH_STALLED, "Broke", "{'state':'Failed'}");
    json_put(status.object, "metadata.generation", json_integer(4));
    assert_summary(&status, HEALTH_STALLED, "Refused", "{'state':'Stalled'}");
    assert_summary(&status, HEALTH_READY, "Unchanged", "{'state':'Ready'}");
}

TEST(history_keeps_the_latest_without_timelines)
{
    AUTO(Status) status = begun();
    for (int i = 1; i <= 8; i++) {
        AUTO(char) *text = format("%d", i);
        operation_begin(&status, "sync", text);
    }
    const json_t *history = json_at(status.draft, "history");
    assert_int_equal(json_array_size(history), HISTORY_MAX);
    assert_string_equal(json_text_at(json_array_get(history, 0), "description"), "7");
    assert_null(json_at(json_array_get(history, 0), "timeline"));
}

TEST(readiness_is_for_one_generation)
{
    AUTO(Status) status = begun();
    status_mark(&status, HEALTH_READY, "Done", "done");
    json_put(status.object, "status", json_incref(status.draft));
    assert_true(is_ready(status.object));
    assert_int_equal(json_array_size(json_at(status.draft, "conditions")), 1);
    json_put(status.object, "metadata.generation", json_integer(4));
    assert_false(is_ready(status.object));
}

TEST(only_a_leading_percentage_is_progress)
{
    assert_int_equal(progress_in("60%: a realm"), 60);
    assert_int_equal(progress_in(" [12.5 %] x"), 12);
    assert_int_equal(progress_in("101%"), NO_PROGRESS);
    assert_int_equal(progress_in("60 pods"), NO_PROGRESS);
    assert_int_equal(progress_in("disk is 60% full"), NO_PROGRESS);
}

TEST(generated_names_are_labels_and_differ_where_slugs_do_not)
{
    AUTO(char) *one = name_generate("edge", "Ref_Vnf_11");
    AUTO(char) *other = name_generate("edge", "ref vnf 11");
    AUTO(char) *long_text = format("%0300d", 1);
    AUTO(char) *longest = name_generate(long_text, long_text);
    AUTO(char) *foreign = name_generate("edge", "网络");
    assert_true(starts_with(one, "edge-ref-vnf-11-"));
    assert_string_not_equal(one, other);
    assert_true(strlen(longest) <= DNS_LABEL_MAX);
    assert_int_equal(strlen(foreign), strlen("edge-12345678"));
}

TEST(a_lease_is_free_once_seen_unchanged_for_its_duration_whatever_its_clock_says)
{
    AUTO(json_t) *lease = json_object();
    AUTO(ObservedLease) observed = {0};
    lease_hold(lease, "them", 0);
    assert_false(lease_is_available(lease, "us", &observed, 1 * HOURS));

    lease_hold(lease, "them", 1);
    assert_false(lease_is_available(lease, "us", &observed, 2 * HOURS));
    assert_false(lease_is_available(lease, "us", &observed, 2 * HOURS + LEASE_DURATION - 1));
    assert_true(lease_is_available(lease, "us", &observed, 2 * HOURS + LEASE_DURATION));

    lease_hold(lease, "us", 2);
    assert_int_equal(json_int_at(lease, "spec.leaseTransitions"), 1);
    lease_release(lease);
    assert_true(lease_is_available(lease, "them", &observed, 3 * HOURS));
}

RUN_TESTS(CASE(the_timeline_keeps_the_latest_and_cuts_each),
          CASE(saying_the_same_again_moves_no_timestamp), CASE(only_success_makes_progress_100),
          CASE(an_end_does_not_contradict_its_progress),
          CASE(the_summary_shows_an_operation_only_while_the_conditions_are_about_it),
          CASE(history_keeps_the_latest_without_timelines), CASE(readiness_is_for_one_generation),
          CASE(only_a_leading_percentage_is_progress),
          CASE(generated_names_are_labels_and_differ_where_slugs_do_not),
          CASE(a_lease_is_free_once_seen_unchanged_for_its_duration_whatever_its_clock_says))
