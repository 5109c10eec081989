#include "test/unit/unit.h"

#include "base/buf.h"
#include "controller/peers.h"
#include "controller/queue.h"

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

#define KEYS 12
typedef struct {
    Usec due[KEYS]; /* NEVER while it owes no run */
    bool held[KEYS];
} Model;

static void take_and_check(Queue *queue, Model *model, Usec now)
{
    const char *key = take(queue, now);
    if (!*key) {
        for (size_t k = 0; k < KEYS; k++)
            assert_true(model->held[k] || model->due[k] > now);
        return;
    }
    size_t k = *key - 'a';
    assert_false(model->held[k]);
    assert_true(model->due[k] <= now);
    model->held[k] = true;
    model->due[k] = NEVER;
}

TEST(no_key_is_lost_run_early_or_held_twice)
{
    AUTO(Queue) *queue = queue_new();
    Model model = {0};
    for (size_t k = 0; k < KEYS; k++)
        model.due[k] = NEVER;

    uint64_t seed = 1;
    for (Usec now = 0; now < 100000; now++) {
        size_t k = draw(&seed, KEYS), move = draw(&seed, 8);
        const char key[] = {(char)('a' + k), '\0'};
        if (move == 0) {
            queue_add(queue, key, (Level)draw(&seed, 2), now);
            model.due[k] = MIN(model.due[k], now);
        } else if (move < 3) {
            take_and_check(queue, &model, now);
        } else if (model.held[k]) {
            Usec delay = move == 3 ? NEVER : (Usec)draw(&seed, 200);
            queue_done(queue, key, delay, now);
            model.held[k] = false;
            model.due[k] = MIN(model.due[k], delay == NEVER ? NEVER : now + delay);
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

RUN_TESTS(CASE(live_changes_go_ahead_of_the_first_list),
          CASE(backoff_doubles_to_its_limit_and_success_resets_it),
          CASE(no_key_is_lost_run_early_or_held_twice),
          CASE(a_busy_peer_passes_slots_on_in_order_and_delays_no_other),
          CASE(a_silent_peer_gets_one_probe_at_a_time_until_it_answers))
