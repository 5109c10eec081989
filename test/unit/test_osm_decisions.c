#include "test/unit/unit.h"

#include "reconcilers/osm/sync/action.h"
#include "reconcilers/osm/sync/compare.h"

static SyncAction step_for(const char *owner, const char *digest, int64_t marked, int64_t revision)
{
    return sync_action_for(&(Owner){"us"}, "new",
                           &(Record){.revision = revision, .marks = {owner, digest, marked}});
}

TEST(the_marks_decide_the_step)
{
    assert_int_equal(sync_action_for(&(Owner){"us"}, "new", NULL), SYNC_CREATE);
    assert_int_equal(sync_action_for(&(Owner){"us"}, "new", &(Record){.duplicates = 1}),
                     SYNC_AMBIGUOUS);
    assert_int_equal(step_for("", "", 0, 1), SYNC_ADOPT);
    assert_int_equal(step_for("them", "new", 1, 1), SYNC_FOREIGN);
    assert_int_equal(step_for("us", "old", 1, 1), SYNC_UPDATE);
    assert_int_equal(step_for("us", "new", 1, 2), SYNC_RESTORE);
    assert_int_equal(step_for("us", "new", 2, 2), SYNC_NONE);
    assert_int_equal(step_for("us", "new", 1, 0), SYNC_NONE);
}

TEST(stale_keys_are_those_that_only_the_record_has)
{
    AUTO(json_t) *record =
        tree("{'_id': 1, '_admin': {}, 'usageState': 1, 'id': 1, 'gone': {'a': 1},"
             " 'kept': {'a': 1, 'b': 2}, 'list': [{'a': 1}], 'x:y': 1}");
    AUTO(json_t) *descriptor = tree("{'id': 1, 'kept': {'a': 3}, 'list': [{}], 'y': 1}");
    AUTO(json_t) *patch = compare_stale_keys(record, descriptor);
    assert_json(patch, "{'gone': null, 'kept': {'b': null}}");
}

static char *identify(const char *text)
{
    Error error;
    AUTO(Descriptor) *d = NULL;
    if (descriptor_parse(text, strlen(text), &d, &error) < 0)
        return format("%d: %s", error.line, error.message);
    return format("%s %s", package_kind_name(d->kind), d->id);
}

TEST(every_envelope_is_opened)
{
    assert_owned_equal(identify("etsi-nfv-vnfd:vnfd: {id: a}"), "vnfd a");
    assert_owned_equal(identify("vnfd:vnfd-catalog: {'vnfd:vnfd': [{id: a}]}"), "vnfd a");
    assert_owned_equal(identify("etsi-nfv-nsd:nsd: {nsd: [{id: a}]}"), "nsd a");
    assert_owned_equal(identify("nsd: {id: a}"), "nsd a");
    assert_owned_equal(identify("nst:nst: [{id: a}]"), "nst a");
    assert_owned_equal(identify("{id: a, kdu: []}"), "vnfd a");
}

TEST(an_id_reads_as_osm_reads_it)
{
    assert_owned_equal(identify("vnfd: {id: 123}"), "vnfd 123");
    assert_owned_equal(identify("vnfd: {id: 1.10}"), "vnfd 1.1");
    assert_owned_equal(identify("vnfd: {id: 2.0}"), "vnfd 2.0");
    assert_owned_equal(identify("vnfd: {id: '1.10'}"), "vnfd 1.10");
}

TEST(a_faulty_descriptor_has_a_line)
{
    assert_owned_equal(identify("\nvnfd:\n  name: a"), "2: the vnfd has no id");
    assert_owned_equal(identify("vnfd:\n  id: [a]"), "2: id must be a name");
    assert_owned_equal(identify("nst:\n- id: a\n- id: b"),
                       "3: a second nst; OSM takes one to a package");
    assert_owned_equal(identify("a: 1\n---\nnsd: {id: a}"),
                       "3: expected one YAML document, found a second");
}

static char *connect_by(const char *fields)
{
    AUTO(json_t) *data = tree(fields);
    Error error;
    AUTO(OsmConnection) c = {0};
    if (osm_connection_from_secret(data, &c, &error) < 0)
        return xstrdup(error.message);
    return format("%s %s %s", c.url, c.user, c.password);
}

TEST(a_secret_has_two_shapes)
{
    assert_owned_equal(connect_by("{'hostname': 'osm:80', 'user': 'u', 'password': ' p\\n'}"),
                       "https://osm:80/osm u  p");
    assert_owned_equal(connect_by("{'url': 'https://osm/osm/', 'user': 'u', 'password': 'p'}"),
                       "https://osm/osm u p");
    assert_owned_equal(connect_by("{'nbi.yaml': 'hostname: osm\\nuser: no\\npassword: 0123'}"),
                       "https://osm/osm no 0123");
}

TEST(a_faulty_connection_is_named_but_not_quoted)
{
    assert_owned_equal(connect_by("{'hostname': 'osm', 'user': 'u'}"), "password is missing");
    assert_owned_equal(connect_by("{'url': 'https://u:p@osm', 'user': 'u', 'password': 'p'}"),
                       "url must look like https://host:port");
    assert_owned_equal(connect_by("{'nbi.yaml': 'user: u\\npasword: p'}"),
                       "nbi.yaml:2: unknown key pasword; did you mean password?");
}

RUN_TESTS(CASE(the_marks_decide_the_step), CASE(stale_keys_are_those_that_only_the_record_has),
          CASE(every_envelope_is_opened), CASE(an_id_reads_as_osm_reads_it),
          CASE(a_faulty_descriptor_has_a_line), CASE(a_secret_has_two_shapes),
          CASE(a_faulty_connection_is_named_but_not_quoted))
