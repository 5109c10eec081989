#include "test/unit/unit.h"

#include "watch/kube/reflector.h"

#define OBJECT(name, uid, version)                                                                 \
    "{'metadata':{'name':'" name "','namespace':'n','uid':'" uid "','resourceVersion':'" version   \
    "'}}"
#define EVENT(type, object) "{'type':'" type "','object':" object "}\n"
#define LIST(version, next, items)                                                                 \
    "{'items':[" items "],'metadata':{'continue':'" next "','resourceVersion':'" version "'}}"

typedef struct {
    Cache *cache;
    Reflector reflector;
    Buf changes; /* such as "+n/a ~n/a -n/a " */
} Rig;

static void note(void *data, const Change *change)
{
    const char *sign = !change->before ? "+" : change->after ? "~" : "-";
    buf_printf(data, "%s%s ", sign, object_key(change->after ?: change->before));
}

static Rig *rig_new(void)
{
    Rig *rig = NEW(Rig, cache_new(), .changes = buf_make(BUF_UNLIMITED));
    cache_add_index(rig->cache, &BY_NAMESPACE);
    cache_listen(rig->cache, note, &rig->changes);
    reflector_init(&rig->reflector, rig->cache, "a=b");
    return rig;
}

static void rig_free(Rig *rig)
{
    reflector_done(&rig->reflector);
    cache_free(rig->cache);
    buf_done(&rig->changes);
    free(rig);
}
DEFINE_AUTO(Rig, rig_free)

/* One request, whose query must hold `asked`. A status of 0 is a connection that was cut. */
static int exchange(Rig *rig, const char *asked, int status, const char *body)
{
    AUTO(char) *query = reflector_begin(&rig->reflector, 40);
    AUTO(char) *text = quoted(body);
    assert_contains(query, asked);

    Error error = {.status = status == 200 ? 0 : status};
    for (const char *at = text; *at && reflector_feed(&rig->reflector, at, 1);)
        at++;
    return reflector_end(&rig->reflector, status == 200 ? 0 : -1, &error);
}

#define assert_changes(rig, expected) assert_owned_equal(buf_steal(&(rig)->changes), expected)

static Rig *rig_watching(void)
{
    Rig *rig = rig_new();
    exchange(rig, "limit=", 200, LIST("10", "", OBJECT("a", "1", "3") "," OBJECT("b", "2", "9")));
    assert_changes(rig, "+n/a +n/b ");
    return rig;
}

TEST(pages_appear_together_and_the_watch_starts_at_the_list)
{
    AUTO(Rig) *rig = rig_new();
    exchange(rig, "labelSelector=a%3Db", 200, LIST("10", "x/y", OBJECT("a", "1", "3")));
    assert_false(cache_is_synced(rig->cache));
    assert_changes(rig, "");

    exchange(rig, "continue=x%2Fy", 200, LIST("10", "", OBJECT("b", "2", "9")));
    assert_changes(rig, "+n/a +n/b ");
    exchange(rig, "resourceVersion=10", 200, "");
}

TEST(an_expired_page_throws_the_earlier_ones_away)
{
    AUTO(Rig) *rig = rig_new();
    exchange(rig, "limit=", 200, LIST("10", "x", OBJECT("a", "1", "3")));
    exchange(rig, "continue=x", 410, "");
    exchange(rig, "limit=", 200, LIST("20", "", OBJECT("b", "2", "9")));
    assert_changes(rig, "+n/b ");
}

TEST(a_bookmark_only_moves_the_resume_point)
{
    AUTO(Rig) *rig = rig_watching();
    exchange(rig, "allowWatchBookmarks=true", 200,
             EVENT("BOOKMARK", "{'metadata':{'resourceVersion':'77'}}"));
    assert_changes(rig, "");
    exchange(rig, "resourceVersion=77", 200, "");
}

TEST(a_cut_event_is_asked_for_again_without_a_list)
{
    AUTO(Rig) *rig = rig_watching();
    exchange(rig, "watch=1", 0, EVENT("MODIFIED", OBJECT("a", "1", "11")) "{'type':'DELETED','obj");
    exchange(rig, "resourceVersion=11", 429, "");
    exchange(rig, "resourceVersion=11", 200, EVENT("DELETED", OBJECT("b", "2", "12")));
    assert_changes(rig, "~n/a -n/b ");
}

TEST(both_forms_of_410_relist_and_tell_what_vanished)
{
    for (int as_event = 0; as_event <= 1; as_event++) {
        AUTO(Rig) *rig = rig_watching();
        const char *expiry = EVENT("ERROR", "{'code':410,'reason':'Expired'}");
        assert_int_equal(exchange(rig, "watch=1", as_event ? 200 : 410, as_event ? expiry : ""),
                         -1);
        exchange(rig, "limit=", 200, LIST("30", "", OBJECT("a", "1", "3")));
        assert_changes(rig, "-n/b ");
    }
}

TEST(a_new_uid_is_a_removal_and_an_addition)
{
    AUTO(Rig) *rig = rig_watching();
    exchange(rig, "watch=1", 200,
             EVENT("MODIFIED", OBJECT("a", "7", "11")) EVENT("DELETED", OBJECT("a", "1", "12")));
    assert_changes(rig, "-n/a +n/a ");
    assert_true(cache_has(rig->cache, "n/a"));
}

static void read_back(void *cache, const Change *change)
{
    assert_int_equal(cache_has(cache, "n/a"), change->after != NULL);
}

/* With the lock still held, it would never return. */
TEST(a_listener_can_read_the_cache_after_each_kind_of_change)
{
    AUTO(Rig) *rig = rig_new();
    AUTO(char) *first = quoted(OBJECT("a", "1", "2")), *second = quoted(OBJECT("a", "1", "3"));
    cache_listen(rig->cache, read_back, rig->cache);
    cache_set_version(rig->cache, "1");
    cache_anticipate(rig->cache, span_of(first));
    cache_refresh(rig->cache, span_of(second));
    cache_remove(rig->cache, span_of(second));
    cache_put(rig->cache, span_of(second));
    cache_commit(rig->cache, &(Objects){0});
    assert_string_equal(buf_text(&rig->changes), "+n/a ~n/a -n/a +n/a -n/a ");
}

TEST(a_list_that_is_not_whole_deletes_nothing)
{
    static const char *const replies[] = {"{'items':[", "<html></html>", "{'metadata':{}}", ""};
    AUTO(Rig) *rig = rig_watching();
    exchange(rig, "watch=1", 410, "");
    for (size_t i = 0; i < COUNT(replies); i++)
        assert_int_equal(exchange(rig, "limit=", 200, replies[i]), -1);
    assert_changes(rig, "");
}

TEST(a_malformed_event_does_not_stop_the_watch)
{
    AUTO(Rig) *rig = rig_watching();
    exchange(rig, "watch=1", 200,
             EVENT("ADDED", "{'metadata':7}") "{}" EVENT("ADDED", OBJECT("c", "3", "11")));
    assert_changes(rig, "+n/c ");
}

TEST(our_own_write_is_not_undone_by_an_older_event_nor_revives_the_deleted)
{
    AUTO(Rig) *rig = rig_watching();
    AUTO(char) *written = quoted(OBJECT("a", "1", "100"));
    cache_refresh(rig->cache, span_of(written));
    exchange(rig, "watch=1", 200, EVENT("MODIFIED", OBJECT("a", "1", "99")));
    AUTO(Object) *cached = cache_get(rig->cache, "n/a");
    assert_string_equal(object_version(cached), "100");

    exchange(rig, "watch=1", 200, EVENT("DELETED", OBJECT("a", "1", "101")));
    cache_refresh(rig->cache, span_of(written));
    assert_false(cache_has(rig->cache, "n/a"));
}

TEST(a_replayed_event_neither_revives_nor_removes_nor_rewinds)
{
    AUTO(Rig) *rig = rig_watching();
    exchange(rig, "watch=1", 0,
             EVENT("ADDED", OBJECT("c", "3", "11")) EVENT("DELETED", OBJECT("c", "3", "12")));
    assert_changes(rig, "+n/c -n/c ");

    /* b had an earlier life, and a once left the selector. */
    exchange(rig, "resourceVersion=12", 0,
             EVENT("DELETED", OBJECT("a", "1", "2")) EVENT("ADDED", OBJECT("b", "8", "4"))
                 EVENT("ADDED", OBJECT("c", "3", "11")));
    assert_changes(rig, "");
    exchange(rig, "resourceVersion=12", 200, "");
}

TEST(events_may_share_a_version_or_have_an_opaque_one)
{
    AUTO(Rig) *rig = rig_watching();
    exchange(rig, "watch=1", 200,
             EVENT("ADDED", OBJECT("c", "3", "11")) EVENT("ADDED", OBJECT("d", "4", "11"))
                 EVENT("ADDED", OBJECT("e", "5", "z")) EVENT("ADDED", OBJECT("f", "6", "y")));
    assert_changes(rig, "+n/c +n/d +n/e +n/f ");
}

TEST(our_own_create_is_seen_early_unless_the_watch_has_passed_it)
{
    AUTO(Rig) *rig = rig_watching();
    AUTO(char) *early = quoted(OBJECT("c", "3", "11"));
    AUTO(char) *late = quoted(OBJECT("d", "4", "12"));
    AUTO(char) *unlisted = quoted(OBJECT("e", "5", "20"));
    cache_anticipate(rig->cache, span_of(early));
    assert_changes(rig, "+n/c ");

    exchange(rig, "watch=1", 200,
             EVENT("ADDED", OBJECT("c", "3", "11")) EVENT("ADDED", OBJECT("d", "4", "12"))
                 EVENT("DELETED", OBJECT("d", "4", "13")));
    cache_anticipate(rig->cache, span_of(late));
    assert_changes(rig, "+n/d -n/d ");

    exchange(rig, "watch=1", 410, "");
    exchange(rig, "limit=", 200, LIST("30", "", OBJECT("a", "1", "3") "," OBJECT("b", "2", "9")));
    cache_anticipate(rig->cache, span_of(unlisted));
    assert_changes(rig, "-n/c ");
}

TEST(the_cache_drops_only_what_no_reconciler_reads)
{
    AUTO(Cache) *cache = cache_new();
    AUTO(char) *text = quoted("{'metadata':{'annotations':{'k':'v','kubectl.kubernetes.io/"
                              "last-applied-configuration':'{}'},'managedFields':[{}],'name':'a'},"
                              "'spec':{'managedFields':1}}");
    cache_put(cache, span_of(text));
    AUTO(json_t) *cached = cache_get_json(cache, "a");
    assert_json(cached,
                "{'metadata':{'annotations':{'k':'v'},'name':'a'},'spec':{'managedFields':1}}");
}

static bool is_busy(Span object)
{
    return span_is(scan_member(object, "busy"), "true");
}

/* Returns whether its text was deflated. */
static bool pack_third_of_the_allowance(Packer *packer, bool busy, Object **ret)
{
    AUTO(char) *text = format("{\"busy\":%s,\"metadata\":{\"name\":\"a\"},\"spec\":\"%*s\"}",
                              busy ? "true" : "false", (int)(PLAIN_TEXTS_MAX / 3), "");
    size_t deflated = packer->packed;
    *ret = object_pack(packer, span_of(text));
    assert_owned_equal(object_text(*ret), text);
    assert_string_equal(object_key(*ret), "a");
    return packer->packed > deflated;
}

TEST(busy_objects_stay_plain_within_an_allowance)
{
    Packer packer = {.is_busy = is_busy};
    Object *settled, *first, *second, *third, *later;
    assert_true(pack_third_of_the_allowance(&packer, false, &settled));
    assert_false(pack_third_of_the_allowance(&packer, true, &first));
    assert_false(pack_third_of_the_allowance(&packer, true, &second));
    assert_true(pack_third_of_the_allowance(&packer, true, &third));
    object_unref(first);
    assert_false(pack_third_of_the_allowance(&packer, true, &later));

    object_unref(settled);
    object_unref(second);
    object_unref(third);
    object_unref(later);
    packer_done(&packer);
}

/* A server with a full history, and a network that fails at random. */
#define NAMES 6
typedef struct {
    size_t version[NAMES], uid[NAMES]; /* version 0: absent */
    json_t *events;                    /* the one at index i has version i + 1 */
    size_t latest;                     /* of a copy that is being listed: its version */
} World;

static char *world_object(const World *world, size_t name, size_t version)
{
    return format(
        "{'metadata':{'name':'o%zu','namespace':'n','uid':'%zu','resourceVersion':'%zu'}}", name,
        world->uid[name], version);
}

static void world_change(World *world, uint64_t *seed)
{
    size_t name = draw(seed, NAMES), version = json_array_size(world->events) + 1;
    bool exists = world->version[name], deletes = exists && draw(seed, 3) == 0;
    world->uid[name] += !exists;
    world->version[name] = deletes ? 0 : version;

    AUTO(char) *object = world_object(world, name, version);
    const char *type = deletes ? "DELETED" : exists ? "MODIFIED" : "ADDED";
    json_array_append_new(world->events, json_sprintf(EVENT("%s", "%s"), type, object));
}

static char *world_events(const World *world, size_t from)
{
    AUTO(Buf) body = buf_make(BUF_UNLIMITED);
    for (size_t i = from; i < json_array_size(world->events); i++)
        buf_add_text(&body, json_text(json_array_get(world->events, i)));
    return buf_steal(&body);
}

/* A continue token is the number of the next name. Every page is of the first one's version. */
static char *world_page(const World *world, World *listed, const char *token, uint64_t *seed)
{
    if (!*token) {
        *listed = *world;
        listed->latest = json_array_size(world->events);
    }
    AUTO(Buf) items = buf_make(BUF_UNLIMITED);
    size_t name = strtoul(token, NULL, 10), end = name + 1 + draw(seed, 2 * NAMES);
    for (; name < MIN(end, NAMES); name++) {
        AUTO(char) *object = world_object(listed, name, listed->version[name]);
        if (listed->version[name])
            buf_printf(&items, "%s%s", items.size ? "," : "", object);
    }
    AUTO(char) *next = name < NAMES ? format("%zu", name) : xstrdup("");
    return format(LIST("%zu", "%s", "%s"), buf_text(&items), next, listed->latest);
}

/* Keeps each object's version as a listener is told it, which must be a story without gaps.
 * After those come the newest that each has had, to which it must never go back. */
static void follow(void *data, const Change *change)
{
    const Object *before = change->before, *after = change->after;
    size_t *told = (size_t *)data + (object_key(after ?: before)[strlen("n/o")] - '0');
    size_t version = after ? strtoul(object_version(after), NULL, 10) : 0;
    assert_int_equal(before ? strtoul(object_version(before), NULL, 10) : 0, *told);
    assert_true(!after || version > told[NAMES]);
    assert_true(!before || !after || streq(object_uid(before), object_uid(after)));
    *told = version;
    told[NAMES] = MAX(told[NAMES], version);
}

static void assert_mirrors(Cache *cache, const World *world)
{
    size_t present = 0;
    for (size_t name = 0; name < NAMES; name++) {
        AUTO(char) *key = format("n/o%zu", name);
        AUTO(Object) *object = cache_get(cache, key);
        assert_int_equal(object ? strtoul(object_version(object), NULL, 10) : 0,
                         world->version[name]);
        present += world->version[name] > 0;
    }
    AUTO(Objects) indexed = cache_select(cache, &BY_NAMESPACE, "n");
    assert_int_equal(indexed.count, present);
}

TEST(a_good_list_or_watch_after_any_faults_sets_cache_and_listeners_right)
{
    AUTO(Rig) *rig = rig_new();
    const Reflector *reflector = &rig->reflector;
    AUTO(json_t) *events = json_array();
    World world = {.events = events}, listed = {0};
    size_t told[2 * NAMES] = {0};
    cache_listen(rig->cache, follow, told);

    for (uint64_t round = 0, seed = 1; round < 2000; round++) {
        for (size_t n = draw(&seed, 4); n > 0; n--)
            world_change(&world, &seed);
        bool watched = reflector->watching;
        size_t from = watched ? strtoul(reflector->version, NULL, 10) : 0;
        size_t replayed = draw(&seed, 8) == 0 ? draw(&seed, 20) : 0;
        AUTO(char) *body = watched ? world_events(&world, from - MIN(from, replayed))
                                   : world_page(&world, &listed, reflector->next_page, &seed);
        static const int statuses[] = {200, 200, 200, 200, 0, 0, 410, 500};
        int status = statuses[draw(&seed, COUNT(statuses))];
        if (status != 200)
            body[status ? 0 : draw(&seed, strlen(body) + 1)] = '\0';

        exchange(rig, "?", status, body);
        if (status == 200 && reflector->watching) {
            assert_mirrors(rig->cache, watched ? &world : &listed);
            assert_memory_equal(told, watched ? world.version : listed.version,
                                sizeof world.version);
        }
    }
    assert_true(cache_is_synced(rig->cache));
}

RUN_TESTS(CASE(pages_appear_together_and_the_watch_starts_at_the_list),
          CASE(an_expired_page_throws_the_earlier_ones_away),
          CASE(a_bookmark_only_moves_the_resume_point),
          CASE(a_cut_event_is_asked_for_again_without_a_list),
          CASE(both_forms_of_410_relist_and_tell_what_vanished),
          CASE(a_new_uid_is_a_removal_and_an_addition),
          CASE(a_listener_can_read_the_cache_after_each_kind_of_change),
          CASE(a_list_that_is_not_whole_deletes_nothing),
          CASE(a_malformed_event_does_not_stop_the_watch),
          CASE(our_own_write_is_not_undone_by_an_older_event_nor_revives_the_deleted),
          CASE(a_replayed_event_neither_revives_nor_removes_nor_rewinds),
          CASE(events_may_share_a_version_or_have_an_opaque_one),
          CASE(our_own_create_is_seen_early_unless_the_watch_has_passed_it),
          CASE(the_cache_drops_only_what_no_reconciler_reads),
          CASE(busy_objects_stay_plain_within_an_allowance),
          CASE(a_good_list_or_watch_after_any_faults_sets_cache_and_listeners_right))
