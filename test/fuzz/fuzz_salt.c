/* What a Salt master passes on, which its minions may have written. */

#include "reconcilers/salt/client/python_json.h"
#include "reconcilers/salt/client/sse.h"
#include "reconcilers/salt/client/tracker.h"
#include "reconcilers/salt/cluster/inventory.h"
#include "reconcilers/salt/cluster/release.h"
#include "reconcilers/salt/job/verdict.h"
#include "test/fuzz/fuzz.h"

#define MASTER "default/salt"
#define JOB_KEY "20260101000000000001"

static bool wants_most(UNUSED void *data, const char *tag)
{
    return !starts_with(tag, "salt/auth");
}

static void note_event(void *data, const char *tag, Span json)
{
    buf_printf(data, "%s %zu ", tag, json.size);
    buf_add(data, json.data, json.size);
}

static void fuzz_sse(const Part *parts)
{
    AUTO(Buf) whole = buf_make(BUF_UNLIMITED);
    AUTO(Buf) pieces = buf_make(BUF_UNLIMITED);
    AUTO(Sse) at_once = {wants_most, note_event, &whole};
    AUTO(Sse) by_piece = {wants_most, note_event, &pieces};
    sse_feed(&at_once, parts[0].bytes.data, parts[0].bytes.size);
    for (Span rest = parts[0].bytes, piece; next_piece(&rest, &piece);)
        sse_feed(&by_piece, piece.data, piece.size);
    require(same_bytes(&whole, &pieces));
}

/* Pairs of a tag and an event, while one job is tracked. */
static void fuzz_events(const Part *parts)
{
    static Controller *idle;
    if (!idle)
        idle = controller_new(NULL, NULL, &(ControllerSpec){"fuzz", &POD}, NULL, 1);
    EventTracker *tracker = tracker_new();
    tracker_track(tracker, &(Tracking){idle, "default/job", MASTER, JOB_KEY, "", true});
    for (size_t i = 0; i + 1 < PARTS_MAX; i += 2)
        if (tracker_wants(tracker, MASTER, parts[i].text))
            tracker_feed(tracker, MASTER, parts[i].text, parts[i + 1].bytes);

    AUTO(News) news = tracker_take(tracker, &POD, "default/job");
    JSON_EACH(note, news.notes)
        require(json_int_at(note, "number") >= 0 && json_int_at(note, "count") >= 0);
    tracker_free(tracker);
}

static void fuzz_python_json(const Part *parts)
{
    AUTO(json_t) *json = NULL;
    bool accepted = ACCEPTS(python_json_parse(parts[0].bytes, &json, &error));
    require(!parts[0].json || (accepted && json_equal(json, parts[0].json)));
}

/* A return event's data, and {count, last, stop, withhold}. */
static void fuzz_verdict(const Part *parts)
{
    const json_t *result = parts[0].json, *given = parts[1].json;
    AUTO(json_t) *secrets = json_pack("[s]", "sesame");
    Expectation expected = {json_int_at(given, "count"),
                            json_text_at(given, "last"),
                            json_text_at(given, "stop"),
                            {secrets, json_bool_at(given, "withhold")}};
    AUTO(Verdict) verdict = verdict_of(result, &expected);
    require(*verdict.reason && verdict.message);
    require(strstr(expected.last_state, "sesame") || !strstr(verdict.message, "sesame"));
    if (verdict.state != REPORT_SUCCEEDED)
        return;

    require(json_bool_at(result, "success") && json_object_size(verdict.states) > 0);
    const char *tag;
    json_t *state;
    json_object_foreach((json_t *)verdict.states, tag, state)
        require(json_is_true(json_at(state, "result")) || json_is_null(json_at(state, "result")));
}

/* A report, and the nodes that were known before. */
static void fuzz_inventory(const Part *parts)
{
    AUTO(json_t) *nodes = NULL;
    if (!ACCEPTS(inventory_read(parts[0].json, parts[1].json, &nodes, &error)))
        return;
    require(json_array_size(nodes) == json_array_size(json_at(parts[0].json, "nodes")));
    JSON_EACH(node, nodes)
        require(is_node_name(json_text_at(node, "name")));
    const char *lowest = inventory_lowest_version(nodes, false);
    require(!*lowest || release_is_known(release_of(lowest)));
}

/* A jid, and two versions. */
static void fuzz_names(const Part *parts)
{
    Usec time = 0;
    Jid jid = jid_from(parts[0].text);
    require(!*jid.text || streq(jid.text, parts[0].text));
    require(!jid_time(parts[0].text, &time) || *jid.text);
    Release a = release_of(parts[1].text), b = release_of(parts[2].text);
    require(release_compare(a, b) == -release_compare(b, a));
}

const Parser PARSERS[] = {
    {"sse", fuzz_sse},
    {"events", fuzz_events},
    {"python-json", fuzz_python_json},
    {"verdict", fuzz_verdict},
    {"inventory", fuzz_inventory},
    {"names", fuzz_names},
    {0},
};
