#include "test/unit/unit.h"

#include "base/buf.h"
#include "reconcilers/services/drivers/bundle/extra_vars.h"
#include "reconcilers/services/drivers/bundle/pod_report.h"
#include "reconcilers/services/masking.h"
#include "reconcilers/services/parameters.h"

#define CREATED "2030-01-01T00:00:00Z"
#define AT_10S "'2030-01-01T00:00:10Z'"
#define AT_20S "'2030-01-01T00:00:20Z'"
#define STATE(state) "'containerStatuses': [{'name': 'apb', 'state': " state "}]"
#define EXIT(code, more) STATE("{'terminated': {'exitCode': " #code more "}}")

static json_t *pod_with(const char *metadata, const char *status)
{
    AUTO(char) *text = format("{'metadata': {%s}, 'status': {%s}, 'spec': {'nodeName': 'n', "
                              "'activeDeadlineSeconds': 3600, "
                              "'containers': [{'name': 'sidecar', 'image': 'mesh/proxy:2'}, "
                              "{'name': 'apb', 'image': 'reg:5000/db:1'}]}}",
                              metadata, status);
    json_t *pod = tree(text);
    json_put_text(pod, "metadata.creationTimestamp", CREATED);
    return pod;
}

/* "<reason>: <detail>", after "failed " or "untouched " if it has failed. */
static char *verdict(const char *metadata, const char *status, Usec age)
{
    Usec created = 0;
    assert_true(time_parse(CREATED, &created));
    AUTO(json_t) *pod = pod_with(metadata, status);
    AUTO(PodReport) report = pod_report(pod, "bind", (PodLimits){MINUTES, HOURS}, created + age);
    const char *failure = report.may_have_run ? "failed " : "untouched ";
    return format("%s%s: %s", report.state == POD_FAILED ? failure : "", report.reason,
                  report.detail);
}

TEST(only_exit_0_is_success)
{
    assert_owned_equal(verdict("", EXIT(0, ""), 2 * HOURS), "Completed: ");
    assert_owned_equal(verdict("", EXIT(2, ", 'message': 'no room\\n'"), 0),
                       "failed BundleFailed: exit code 2: no room");
    assert_owned_equal(verdict("", EXIT(137, ", 'reason': 'OOMKilled'"), 0),
                       "failed OutOfMemory: the pod ran out of memory");
    assert_owned_equal(verdict("", "'phase': 'Failed'", 0),
                       "failed PodLost: the pod failed without a result");
}

TEST(some_failures_are_known_to_have_had_no_effect)
{
    assert_owned_equal(verdict("", EXIT(8, ""), 0),
                       "untouched NoSuchAction: the bundle has no bind playbook (exit code 8)");
    assert_owned_equal(verdict("", EXIT(128, ", 'reason': 'StartError', 'message': 'no file'"), 0),
                       "untouched CannotStart: the container cannot start: no file");
}

TEST(an_exit_counts_only_if_it_came_before_a_deletion)
{
    assert_owned_equal(
        verdict("'deletionTimestamp': " AT_20S, EXIT(0, ", 'finishedAt': " AT_10S), 0),
        "Completed: ");
    assert_owned_equal(verdict("'deletionTimestamp': " AT_20S ", 'deletionGracePeriodSeconds': 15",
                               EXIT(0, ", 'finishedAt': " AT_10S), 0),
                       "failed PodDeleted: the pod was deleted");
    assert_owned_equal(
        verdict("", "'phase': 'Failed', 'reason': 'Evicted', 'message': 'disk', " EXIT(0, ""), 0),
        "failed Evicted: its node stopped the pod (Evicted): disk");
}

/* On a node whose clock is 30 s behind. */
#define OVERDUE                                                                                    \
    "'phase': 'Failed', 'reason': 'DeadlineExceeded', 'startTime': '2029-12-31T23:59:30Z', "

TEST(an_exit_counts_although_a_sidecar_keeps_the_pod_until_its_deadline)
{
    assert_owned_equal(verdict("", "'phase': 'Running', " EXIT(0, ""), 0), "Completed: ");
    assert_owned_equal(verdict("", OVERDUE EXIT(0, ", 'finishedAt': " AT_10S), 2 * HOURS),
                       "Completed: ");
    assert_owned_equal(
        verdict("", OVERDUE EXIT(0, ", 'finishedAt': '2030-01-01T00:59:30Z'"), 2 * HOURS),
        "failed DeadlineExceeded: it did not finish within 1h");
    assert_owned_equal(verdict("", OVERDUE EXIT(0, ""), 2 * HOURS),
                       "failed DeadlineExceeded: it did not finish within 1h");
}

TEST(every_wait_is_shown_at_once_and_ends)
{
    const char *pulling = STATE("{'waiting': {'reason': 'ImagePullBackOff', 'message': '404'}}");
    assert_owned_equal(verdict("", pulling, 0),
                       "ImagePullFailed: cannot pull reg:5000/db:1 (ImagePullBackOff): 404");
    assert_owned_equal(verdict("", pulling, MINUTES),
                       "untouched ImagePullFailed: gave up after 1m: cannot pull reg:5000/db:1 "
                       "(ImagePullBackOff): 404");
    assert_owned_equal(verdict("", "", MINUTES),
                       "failed CannotStart: the pod did not start within 1m");
    assert_owned_equal(verdict("'annotations': {'apb_last_operation': 'x'}", "", MINUTES),
                       "Running: ");
    assert_owned_equal(verdict("", STATE("{'running': {}}"), HOURS),
                       "failed DeadlineExceeded: it did not finish within 1h");
}

static char *pinned(const char *image_id)
{
    AUTO(char) *status =
        format("'containerStatuses': [{'name': 'apb', 'imageID': '%s'}]", image_id);
    AUTO(json_t) *pod = pod_with("", status);
    return pod_pinned_image(pod) ?: xstrdup("none");
}

static char *step_among(const char *annotations)
{
    AUTO(char) *spelt = format("{'metadata':{'annotations':{%s}}}", annotations);
    AUTO(char) *pod = quoted(spelt);
    return pod_step_in(span_of(pod));
}

TEST(the_final_step_outranks_the_last)
{
    assert_owned_equal(step_among(""), "");
    assert_owned_equal(step_among("'apb_last_operation':'a \\u003c b'"), "a < b");
    assert_owned_equal(step_among("'apb_final_operation':'','apb_last_operation':'a'"), "a");
    assert_owned_equal(step_among("'apb_final_operation':'z','apb_last_operation':'a'"), "z");
}

TEST(a_tag_is_pinned_only_to_a_digest_that_can_be_pulled)
{
    assert_owned_equal(pinned("reg:5000/db@sha256:ab"), "reg:5000/db@sha256:ab");
    assert_owned_equal(pinned("docker-pullable://reg:5000/db@sha256:ab"), "reg:5000/db@sha256:ab");
    assert_owned_equal(pinned("sha256:ab"), "none");
    assert_owned_equal(pinned("docker.io/library/import-2030-01-01@sha256:ab"), "none");
}

TEST(the_administrator_outranks_the_user_and_the_runner_both)
{
    AUTO(json_t) *instance =
        tree("{'id': 'i', 'namespace': 'shop', 'plan': {'name': 'small', 'id': 'p'}, 'offering': "
             "{'id': 'o'}, 'parameters': {'key': 'mine', 'namespace': 'other', 'size': 2}, "
             "'fixed': {'key': 'theirs', 'cluster': 'x'}}");
    AUTO(json_t) *variables = extra_vars_for(&(Job){"op", ACTION_DEPROVISION, instance});
    assert_json(variables,
                "{'key': 'theirs', 'size': 2, 'namespace': 'shop', 'cluster': 'kubernetes',"
                "'_apb_plan_id': 'small', '_apb_service_class_id': 'o',"
                "'_apb_service_instance_id': 'i', '_apb_last_requesting_user': '',"
                "'_apb_provision_creds': {}}");
}

TEST(a_template_is_refused_at_any_depth)
{
    static const char *const refused[] = {"{'p': 'a {{ b'}", "{'p': [1, {'k': '{% x'}]}",
                                          "{'p': {'{#': 1}}", "{'p': '#jinja2:x'}"};
    Error error;
    for (size_t i = 0; i < COUNT(refused); i++) {
        AUTO(json_t) *values = tree(refused[i]);
        assert_int_equal(parameters_check_for_ansible(values, false, &error), -1);
        assert_contains(error.message, "parameter p ");
        assert_int_equal(parameters_check_for_ansible(values, true, &error), 0);
    }
    AUTO(json_t) *harmless = tree("{'p': {'a': {'b': '{ { }}'}}}");
    assert_int_equal(parameters_check_for_ansible(harmless, false, &error), 0);
}

TEST(credentials_are_masked_but_for_the_services_address)
{
    AUTO(json_t) *secrets = json_array();
    AUTO(json_t) *credentials = tree("{'DB_HOST': 'db.shop', 'port': 5432, 'passport': 'AB123',"
                                     "'uri': 'pg://u:p@db.shop', 'host': {'key': 'inner'}}");
    secrets_add_credentials(secrets, credentials);
    assert_json(secrets, "['AB123', 'pg://u:p@db.shop', 'inner']");
}

TEST(a_web_address_is_masked_only_if_it_can_hold_a_secret)
{
    AUTO(json_t) *secrets = json_array();
    AUTO(json_t) *credentials = tree("{'a': 'https://sso.example', 'b': 'http://sso:8080/',"
                                     "'c': 'https://u:p@sso', 'd': 'https://sso/hook/T0KEN',"
                                     "'e': 'https://sso?key=K'}");
    secrets_add_credentials(secrets, credentials);
    assert_json(secrets, "['https://u:p@sso', 'https://sso/hook/T0KEN', 'https://sso?key=K']");
}

TEST(evidence_is_masked_before_it_is_cut)
{
    AUTO(Buf) log = buf_make(BUF_UNLIMITED);
    buf_add_text(&log, "top-secret-value");
    while (log.size < EVIDENCE_MAX + 4)
        buf_add_char(&log, '.');

    AUTO(json_t) *secrets = tree("['top-secret-value']");
    AUTO(json_t) *evidence = json_pack("{ss si ss}", "log", log.data, "code", 1, "empty", " \n");
    AUTO(json_t) *masked = redact_evidence(evidence, secrets);
    assert_true(starts_with(json_text_at(masked, "log"), "***..."));
    json_put(masked, "log", NULL);
    assert_json(masked, "{'code': 1}");
}

RUN_TESTS(CASE(only_exit_0_is_success), CASE(some_failures_are_known_to_have_had_no_effect),
          CASE(an_exit_counts_only_if_it_came_before_a_deletion),
          CASE(an_exit_counts_although_a_sidecar_keeps_the_pod_until_its_deadline),
          CASE(every_wait_is_shown_at_once_and_ends), CASE(the_final_step_outranks_the_last),
          CASE(a_tag_is_pinned_only_to_a_digest_that_can_be_pulled),
          CASE(the_administrator_outranks_the_user_and_the_runner_both),
          CASE(a_template_is_refused_at_any_depth),
          CASE(credentials_are_masked_but_for_the_services_address),
          CASE(a_web_address_is_masked_only_if_it_can_hold_a_secret),
          CASE(evidence_is_masked_before_it_is_cut))
