#include "test/unit/unit.h"

#include "reconcilers/services/drivers/broker/request.h"
#include "reconcilers/services/drivers/bundle/driver.h"
#include "reconcilers/services/identity.h"

#define OLD "0b0e7a52-6d0c-4c5e-9a53-1f6f0e0c0001"
#define NEW_UID "0b0e7a52-6d0c-4c5e-9a53-1f6f0e0c0002"

static bool inherits(const char *id, const char *status)
{
    AUTO(char) *text = format("{'metadata': {'uid': '" NEW_UID "', 'annotations': "
                              "{'lastop.dev/id': '%s'}}, 'status': %s}",
                              id, status);
    AUTO(json_t) *object = tree(text);
    return identity_is_inherited(object);
}

TEST(a_restore_is_told_from_a_crash_after_the_claim)
{
    assert_true(inherits(OLD, "{}"));
    assert_true(inherits(OLD, "{'observedGeneration': 1, 'conditions': []}"));
    assert_false(inherits(NEW_UID, "{}"));
    assert_false(inherits("", "{}"));
    assert_false(inherits("mine", "{}"));
    assert_false(inherits(OLD, "{'id': '" OLD "'}"));
    assert_false(inherits(OLD, "{'lastOperation': {'id': 'x'}}"));
}

/* The id, or "new" for a random one, and a star if it is adopted. */
static char *id_for(const char *stored, const char *spec_text, bool of_bundle, bool rotates)
{
    AUTO(Record) record = {tree(stored)};
    AUTO(json_t) *spec = tree(spec_text), *resolved = tree(rotates ? "{'predecessor': 'a'}" : "{}");
    identity_assign(&record, spec, "own", of_bundle, resolved);
    const char *id = json_text_at(resolved, "id");
    return format("%s%s", text_is_uuid(id) && !streq(id, OLD) ? "new" : id,
                  json_bool_at(resolved, "adopted") ? "*" : "");
}

TEST(a_broker_never_gets_an_id_again_once_it_is_given_up)
{
    assert_owned_equal(id_for("{}", "{}", false, false), "own");
    assert_owned_equal(id_for("{'operation': {}}", "{}", false, false), "new");
    assert_owned_equal(id_for("{'operation': {}}", "{}", true, false), "own");
    assert_owned_equal(id_for("{'operation': {}, 'pending': {'id': 'p'}}", "{}", false, false),
                       "p");
    assert_owned_equal(id_for("{'operation': {}, 'applied': {'id': 'a'}}", "{}", false, false),
                       "a");
    assert_owned_equal(id_for("{'applied': {'id': 'a'}}", "{}", true, true), "new");
    assert_owned_equal(id_for("{'applied': {'id': 'a'}, 'pending': {'id': 'p'}}", "{}", true, true),
                       "p");
}

TEST(an_external_id_is_for_the_first_terms_only)
{
    const char *spec = "{'externalID': 'x'}", *held = "{'applied': {'id': 'x', 'adopted': true}}";
    assert_owned_equal(id_for("{'operation': {}}", spec, false, false), "x*");
    assert_owned_equal(id_for(held, spec, false, false), "x*");
    assert_owned_equal(id_for(held, spec, false, true), "new");
    assert_owned_equal(id_for("{}", spec, true, false), "own");
    assert_owned_equal(id_for("{}", "{'externalID': '" OLD "'}", true, false), OLD "*");
}

TEST(credentials_whose_revoke_failed_stay_masked_and_come_up_again)
{
    AUTO(Record) record = {tree("{'retired': {'id': '1', 'credentials': {'key': 'first-key'}},"
                                "'applied': {'id': '2'}}")};
    record_retire(&record);
    json_put(record.data, "applied", tree("{'id': '3'}"));
    record_retire(&record);
    AUTO(json_t) *secrets = record_secrets(&record);
    assert_true(json_contains(secrets, "first-key"));

    record_drop(&record, "pending");
    for (const char *id = "321"; *id; id++) {
        assert_int_equal(*json_text_at(record.data, "retired.id"), *id);
        record_drop(&record, "retired");
    }
    assert_null(json_at(record.data, "retired"));
}

static Job bind_that_left(const char *credentials, const char *resolved_binding, bool unsupported,
                          ReportState expected)
{
    AUTO(json_t) *instance = tree("{'credentials': {'key': 'root'}}");
    AUTO(json_t) *binding = tree(resolved_binding);
    AUTO(Report) report = {REPORT_SUCCEEDED};
    Job job = {"", ACTION_BIND, instance, .binding = binding,
               .outputs = {.credentials = credentials ? tree(credentials) : NULL,
                           .unsupported = unsupported}};
    pod_judge_bind(&job, &report);
    assert_int_equal(report.state, expected);
    return job;
}

TEST(a_bind_without_credentials_of_its_own_is_shared_and_no_rotation)
{
    static const char *const left[] = {NULL, "{'key': 'root'}"};
    for (size_t i = 0; i < COUNT(left); i++) {
        AUTO(Job) first = bind_that_left(left[i], "{}", false, REPORT_SUCCEEDED);
        assert_true(first.outputs.shared && first.outputs.needs_unbind);
        assert_json(first.outputs.credentials, "{'key': 'root'}");

        AUTO(Job) rotation = bind_that_left(left[i], "{'predecessor': 'a'}", false, REPORT_FAILED);
        assert_contains(rotation.outputs.cause, "no credentials of its own");
    }
    AUTO(Job) absent = bind_that_left(NULL, "{}", true, REPORT_SUCCEEDED);
    assert_true(absent.outputs.shared && !absent.outputs.needs_unbind);
    AUTO(Job) own =
        bind_that_left("{'key': 'own'}", "{'predecessor': 'a'}", false, REPORT_SUCCEEDED);
    assert_false(own.outputs.shared);
}

TEST(no_update_carries_only_its_context)
{
    AUTO(json_t) *before =
        tree("{'plan': {'id': 'p'}, 'revision': '1', 'parameters': {'size': 1, 'zone': 'n'},"
             "'provider': {'plan': {'schemas': {'update': {'properties': {'size': {}}}}}}}");
    AUTO(json_t) *now = json_deep_copy(before);
    Job job = {"", ACTION_UPDATE, now, before};
    assert_true(osb_has_nothing_to_send(&job));
    json_put(now, "revision", NULL);
    assert_true(osb_has_nothing_to_send(&job));

    job.follows_failure = true;
    AUTO(json_t) *body = osb_start_body(&job, &(OsbPlace){0}, 17);
    assert_false(osb_has_nothing_to_send(&job));
    assert_json(json_at(body, "parameters"), "{'size': 1}");
    assert_string_equal(json_text_at(body, "plan_id"), "p");

    static const char *const paths[] = {"plan.id", "revision", "parameters.size", "fixed.key"};
    for (size_t i = 0; i < COUNT(paths); i++) {
        AUTO(json_t) *changed = json_deep_copy(before);
        json_put_text(changed, paths[i], "other");
        assert_false(osb_has_nothing_to_send(&(Job){"", ACTION_UPDATE, changed, before}));
    }
}

RUN_TESTS(CASE(a_restore_is_told_from_a_crash_after_the_claim),
          CASE(a_broker_never_gets_an_id_again_once_it_is_given_up),
          CASE(an_external_id_is_for_the_first_terms_only),
          CASE(credentials_whose_revoke_failed_stay_masked_and_come_up_again),
          CASE(a_bind_without_credentials_of_its_own_is_shared_and_no_rotation),
          CASE(no_update_carries_only_its_context))
