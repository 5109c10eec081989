#include "reconcilers/salt/cluster/lock.h"
#include "test/unit/unit.h"

#define NOON "2030-01-01T12:00:00Z"

static Usec noon(void)
{
    Usec time = 0;
    assert_true(time_parse(NOON, &time));
    return time;
}

static json_t *add(json_t *actions, const char *name, const char *version)
{
    json_t *action = json_pack("{s{ss ss ss ss}}", "metadata", "name", name, "uid", name,
                               "creationTimestamp", NOON, "resourceVersion", version);
    json_array_append_new(actions, action);
    return action;
}

static void end(json_t *action, const char *state, int second)
{
    json_put_text(action, "status.lastOperation.state", state);
    json_put_text(action, "status.lastOperation.finishedAt",
                  time_text(noon() + second * SECONDS).text);
}

static const char *holder(json_t *status, const json_t *actions)
{
    (void)lock_update(status, actions, false, noon());
    return json_text_at(status, "currentAction.name");
}

TEST(actions_of_one_second_run_in_the_order_of_their_creation)
{
    AUTO(json_t) *status = json_object();
    AUTO(json_t) *actions = json_array();
    add(actions, "a", "100");
    json_t *first = add(actions, "z", "200");
    add(actions, "m", "99");
    json_put(first, "status.sequence", json_integer(98));

    assert_string_equal(holder(status, actions), "z");
    assert_json(json_at(status, "pendingActions"), "['m','a']");
    add(actions, "earlier", "1");
    assert_string_equal(holder(status, actions), "z");
    end(first, "Succeeded", 0);
    assert_string_equal(holder(status, actions), "earlier");
}

TEST(a_bad_end_holds_the_queue_until_it_is_acknowledged_or_deleted)
{
    AUTO(json_t) *status = json_object();
    AUTO(json_t) *actions = json_array();
    json_t *a = add(actions, "a", "1"), *b = add(actions, "b", "2"), *c = add(actions, "c", "3");
    json_put_text(add(actions, "never-seen", "4"), "metadata.deletionTimestamp", NOON);
    add(actions, "d", "5");

    end(a, "Failed", 0);
    assert_string_equal(holder(status, actions), "a");
    json_put(a, "spec.acknowledged", json_true());
    assert_string_equal(holder(status, actions), "b");
    end(b, "Unknown", 1);
    assert_string_equal(holder(status, actions), "b");
    json_put_text(b, "metadata.deletionTimestamp", NOON);
    assert_string_equal(holder(status, actions), "c");
    json_put_text(c, "status.lastOperation.state", "InProgress");
    json_put_text(c, "metadata.deletionTimestamp", NOON);
    assert_string_equal(holder(status, actions), "c"); /* it still cleans up */
    end(c, "Cancelled", 2);
    assert_string_equal(holder(status, actions), "d");
}

TEST(a_failed_preview_holds_nothing_but_a_stored_hold_stays)
{
    AUTO(json_t) *status = json_object();
    AUTO(json_t) *actions = json_array();
    json_t *preview = add(actions, "preview", "1");
    json_put(preview, "spec.preview", json_true());
    add(actions, "next", "2");

    assert_string_equal(holder(status, actions), "preview");
    end(preview, "Failed", 0);
    assert_string_equal(holder(status, actions), "next");
    assert_string_equal(holder(status, actions), "next");

    json_put(status, "currentAction", tree("{'name':'preview','uid':'preview'}"));
    assert_string_equal(holder(status, actions), "preview");
    json_put(preview, "spec.acknowledged", json_true());
    assert_string_equal(holder(status, actions), "next");
}

TEST(a_scheduled_action_joins_the_queue_when_it_is_due)
{
    AUTO(json_t) *status = json_object();
    AUTO(json_t) *actions = json_array();
    json_put_text(add(actions, "later", "1"), "spec.notBefore", "2030-01-01T14:00:00+01:00");
    json_t *now = add(actions, "now", "2");

    assert_string_equal(holder(status, actions), "now");
    end(now, "Succeeded", 0);
    assert_int_equal(lock_update(status, actions, false, noon()), noon() + HOURS);
    assert_int_equal(lock_update(status, actions, true, noon() + HOURS), NEVER);
    assert_null(json_at(status, "currentAction"));
    assert_int_equal(lock_update(status, actions, false, noon() + HOURS), NEVER);
    assert_string_equal(json_text_at(status, "currentAction.name"), "later");
}

TEST(a_cluster_that_lost_its_status_finds_the_running_action)
{
    AUTO(json_t) *status = json_object();
    AUTO(json_t) *actions = json_array();
    add(actions, "waiting", "1");
    json_put(add(actions, "running", "2"), "status.cluster", json_object());
    assert_string_equal(holder(status, actions), "running");
}

TEST(a_restored_action_takes_its_turn_although_it_is_cancelled_or_late)
{
    AUTO(json_t) *action = tree("{'spec':{'cancel':true,'notAfter':'" NOON "'}}");
    AUTO(json_t) *restored = tree("{'restored':true}");
    const json_t *spec = json_at(action, "spec");
    assert_true(action_needs_no_lock(action, NULL));
    assert_true(action_window_left(spec, NULL, noon() + SECONDS) == -SECONDS);
    assert_false(action_needs_no_lock(action, restored));
    assert_true(action_window_left(spec, restored, noon() + SECONDS) == NEVER);

    json_put_text(action, "metadata.deletionTimestamp", NOON);
    assert_true(action_needs_no_lock(action, restored));
}

TEST(the_history_is_bounded_settles_and_outlives_its_actions)
{
    AUTO(json_t) *status = json_object();
    AUTO(json_t) *actions = json_array();
    for (int i = 0; i < 2 * RECENT_ACTIONS_MAX; i++)
        end(add(actions, (char[]){(char)('a' + i), '\0'}, "1"), "Succeeded", i / 4);
    assert_string_equal(holder(status, actions), "");
    const json_t *recent = json_at(status, "recentActions");
    assert_int_equal(json_array_size(recent), RECENT_ACTIONS_MAX);
    assert_string_equal(json_text_at(json_array_get(recent, 0), "name"), "t");

    AUTO(json_t) *before = json_deep_copy(status);
    holder(status, actions);
    assert_true(json_equal(before, status));
    holder(status, NULL);
    assert_true(json_equal(before, status));
}

RUN_TESTS(CASE(actions_of_one_second_run_in_the_order_of_their_creation),
          CASE(a_bad_end_holds_the_queue_until_it_is_acknowledged_or_deleted),
          CASE(a_failed_preview_holds_nothing_but_a_stored_hold_stays),
          CASE(a_scheduled_action_joins_the_queue_when_it_is_due),
          CASE(a_cluster_that_lost_its_status_finds_the_running_action),
          CASE(a_restored_action_takes_its_turn_although_it_is_cancelled_or_late),
          CASE(the_history_is_bounded_settles_and_outlives_its_actions))
