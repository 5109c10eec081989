#include "test/unit/unit.h"

#include "base/buf.h"
#include "controller/runtime/key_memory.h"
#include "controller/runtime/peers.h"
#include "controller/runtime/queue.h"

static const char *take(Queue *queue, Usec now)
{
    Usec waited;
    return text_or(queue_take(queue, now, &waited), "");
}

TEST(live_changes_go_ahead_of_the_first_list)
{
    AUTO(Queue) *queue = queue_new();
    queue_add(queue, "a", LEVEL_BULK, 0);
    queue_add(queue, "b", LEVEL_BULK, 0);
    queue_add(queue, "c", LEVEL_LIVE, 0);
    assert_false(queue_add(queue, "b", LEVEL_LIVE, 0));
    assert_string_equal(take(queue, 0), "c");
    assert_string_equal(take(queue, 0), "b");
    assert_string_equal(take(queue, 0), "a");
    assert_string_equal(take(queue, 0), "");
}

TEST(backoff_doubles_to_its_limit_and_success_resets_it)
{
    AUTO(Queue) *queue = queue_new();
    Usec now = 0;
    queue_add(queue, "a", LEVEL_LIVE, now);
    for (Usec delay = BACKOFF_FIRST; delay < 1000 * HOURS; delay *= 2) {
        queue_failed(queue, take(queue, now), NEVER, now);
        assert_int_equal(queue_next_due(queue) - now, MIN(delay, BACKOFF_LONGEST));
        now = queue_next_due(queue);
    }
    queue_done(queue, take(queue, now), 0, now);
    queue_failed(queue, take(queue, now), NEVER, now);
    assert_int_equal(queue_next_due(queue) - now, BACKOFF_FIRST);
}

TEST(a_run_that_could_not_try_keeps_its_backoff)
{
    AUTO(Queue) *queue = queue_new();
    queue_add(queue, "a", LEVEL_LIVE, 0);
    queue_failed(queue, take(queue, 0), NEVER, 0);
    queue_postponed(queue, take(queue, SECONDS), NEVER, SECONDS);
    assert_int_equal(queue_next_due(queue), NEVER);

    assert_true(queue_add(queue, "a", LEVEL_LIVE, SECONDS));
    queue_failed(queue, take(queue, SECONDS), NEVER, SECONDS);
    assert_int_equal(queue_next_due(queue), SECONDS + 2 * BACKOFF_FIRST);
}

TEST(a_failed_status_write_holds_a_key_until_its_resource_changes)
{
    AUTO(KeyMemory) *memory = NEW(KeyMemory, 0);
    assert_int_equal(write_backoff_left(memory, "1", 0), 0);
    for (Usec delay = BACKOFF_FIRST; delay < HOURS; delay *= 2) {
        write_backoff_failed(memory, "1", BACKOFF_LONGEST, 0);
        assert_int_equal(write_backoff_left(memory, "1", 0), MIN(delay, BACKOFF_LONGEST));
    }
    assert_int_equal(write_backoff_left(memory, "1", BACKOFF_LONGEST), 0);
    assert_int_equal(write_backoff_left(memory, "2", 0), 0);

    write_backoff_reset(memory);
    assert_int_equal(write_backoff_left(memory, "1", 0), 0);
    write_backoff_failed(memory, "1", BACKOFF_LONGEST, 0);
    assert_int_equal(write_backoff_left(memory, "1", 0), BACKOFF_FIRST);
}

#define KEYS 12
typedef struct {
    Usec due;     /* NEVER while it owes no run */
    Usec backoff; /* after its next failure */
    Level level;
    bool held;
} Key;

static void take_and_check(Queue *queue, Key keys[static KEYS], Usec now)
{
    const char *name = take(queue, now);
    Key *taken = *name ? &keys[*name - 'a'] : NULL;
    if (taken) {
        assert_true(!taken->held && taken->due <= now);
        taken->held = true;
        taken->due = NEVER;
    }

    size_t depth[2] = {0};
    Usec next_due = NEVER;
    for (const Key *key = keys; key < keys + KEYS; key++) {
        if (!key->held && key->due > now)
            next_due = MIN(next_due, key->due);
        if (!key->held && key->due <= now) {
            assert_true(taken && taken->level >= key->level);
            depth[key->level]++;
        }
    }
    assert_int_equal(queue_next_due(queue), next_due);
    assert_int_equal(queue_depth(queue, LEVEL_BULK), depth[LEVEL_BULK]);
    assert_int_equal(queue_depth(queue, LEVEL_LIVE), depth[LEVEL_LIVE]);
}

static void end_run(Queue *queue, const char *name, Key *key, Usec now, uint64_t *seed)
{
    Usec delay = draw(seed, 4) == 0 ? NEVER : (Usec)draw(seed, 2 * SECONDS);
    if (draw(seed, 2)) {
        queue_done(queue, name, delay, now);
        key->backoff = BACKOFF_FIRST;
    } else {
        queue_failed(queue, name, delay, now);
        delay = MIN(delay, key->backoff);
        key->backoff = MIN(2 * key->backoff, BACKOFF_LONGEST);
    }
    key->held = false;
    key->due = MIN(key->due, delay == NEVER ? NEVER : now + delay);
    if (key->due == NEVER)
        key->level = LEVEL_BULK;
}

TEST(no_key_is_lost_run_early_held_twice_or_passed_by_a_lower_level)
{
    AUTO(Queue) *queue = queue_new();
    Key keys[KEYS];
    for (size_t k = 0; k < KEYS; k++)
        keys[k] = (Key){NEVER, BACKOFF_FIRST};

    uint64_t seed = 1;
    for (Usec now = 0; now < 1000 * SECONDS; now += 10 * MILLISECONDS) {
        size_t k = draw(&seed, KEYS), move = draw(&seed, 8);
        const char name[] = {(char)('a' + k), '\0'};
        if (move == 0) {
            Level level = draw(&seed, 4) ? LEVEL_BULK : LEVEL_LIVE;
            queue_add(queue, name, level, now);
            keys[k].due = MIN(keys[k].due, now);
            keys[k].level = MAX(keys[k].level, level);
        } else if (move < 3) {
            take_and_check(queue, keys, now);
        } else if (keys[k].held) {
            end_run(queue, name, &keys[k], now, &seed);
        }
    }
}

static void wake(void *owner, const char *key)
{
    buf_add_text(owner, key);
}

TEST(a_busy_peer_passes_slots_on_in_order_and_delays_no_other)
{
    static const char *const keys[PEER_SLOTS + 2] = {"a", "b", "c", "d", "e", "f"};
    AUTO(Peers) *peers = peers_new(wake);
    AUTO(Buf) woken = buf_make(KIB);
    for (size_t i = 0; i < COUNT(keys); i++)
        assert_int_equal(peers_claim(peers, "busy", &woken, keys[i]), i < PEER_SLOTS);
    assert_true(peers_claim(peers, "other", &woken, "z"));

    peers_release(peers, &woken, "b", PEER_ANSWERED);
    assert_string_equal(buf_text(&woken), "e");
    assert_false(peers_claim(peers, "busy", &woken, "f"));
    assert_true(peers_claim(peers, "busy", &woken, "e"));
}

TEST(a_silent_peer_gets_one_probe_at_a_time_until_it_answers)
{
    AUTO(Peers) *peers = peers_new(wake);
    AUTO(Buf) woken = buf_make(KIB);
    assert_true(peers_claim(peers, "dead", &woken, "a"));
    peers_release(peers, &woken, "a", PEER_SILENT);

    assert_true(peers_claim(peers, "dead", &woken, "a"));
    assert_false(peers_claim(peers, "dead", &woken, "b"));
    assert_false(peers_claim(peers, "dead", &woken, "c"));
    peers_release(peers, &woken, "a", PEER_ANSWERED);
    assert_string_equal(buf_text(&woken), "bc");
}

TEST(a_key_that_has_not_failed_gets_the_next_try_at_a_failing_peer)
{
    static const char *const keys[PEER_FAILURES_MAX] = {"a", "b", "c", "d"};
    AUTO(Peers) *peers = peers_new(wake);
    AUTO(Buf) woken = buf_make(KIB);
    assert_true(peers_claim(peers, "sick", &woken, "slow"));
    for (size_t i = 0; i < COUNT(keys); i++) {
        assert_false(peers_is_down(peers, &woken, "a"));
        assert_true(peers_claim(peers, "sick", &woken, keys[i]));
        peers_release(peers, &woken, keys[i], PEER_FAILED);
    }
    assert_true(peers_is_down(peers, &woken, "a"));

    assert_false(peers_claim(peers, "sick", &woken, "a"));
    assert_false(peers_claim(peers, "sick", &woken, "z"));
    peers_release(peers, &woken, "slow", PEER_ANSWERED);
    assert_string_equal(buf_text(&woken), "za");
    assert_false(peers_is_down(peers, &woken, "a"));
}

RUN_TESTS(CASE(live_changes_go_ahead_of_the_first_list),
          CASE(backoff_doubles_to_its_limit_and_success_resets_it),
          CASE(a_run_that_could_not_try_keeps_its_backoff),
          CASE(a_failed_status_write_holds_a_key_until_its_resource_changes),
          CASE(no_key_is_lost_run_early_held_twice_or_passed_by_a_lower_level),
          CASE(a_busy_peer_passes_slots_on_in_order_and_delays_no_other),
          CASE(a_silent_peer_gets_one_probe_at_a_time_until_it_answers),
          CASE(a_key_that_has_not_failed_gets_the_next_try_at_a_failing_peer))
