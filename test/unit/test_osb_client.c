#include "test/unit/unit.h"

#include "reconcilers/services/catalog/osb/listing.h"
#include "reconcilers/services/drivers/broker/request.h"
#include "reconcilers/services/drivers/broker/verdict.h"

/* A letter for provision, update, deprovision, bind and unbind in turn: Done, Running, Again,
 * reJected, Failed or Orphaned. A status of 0 is a timeout, and a version of 0 a poll. */
static char *row(int status, const char *body, int version)
{
    AUTO(OsbReply) reply = {status, .body = body ? tree(body) : NULL};
    char *letters = xcalloc(ACTION_UNBIND + 2, 1);
    for (Action action = ACTION_PROVISION; action <= ACTION_UNBIND; action++)
        letters[action] =
            "DRAJFO"[version ? osb_judge_start(action, status ? &reply : NULL, version)
                             : osb_judge_poll(action, &reply)];
    return letters;
}

TEST(replies_follow_the_table_of_orphan_mitigation)
{
    assert_owned_equal(row(200, "{}", 17), "DDDDD");
    assert_owned_equal(row(200, NULL, 17), "FFFFF");
    assert_owned_equal(row(201, "{'dashboard_url':null}", 17), "DDDDD");
    assert_owned_equal(row(202, "{'operation':'x'}", 17), "RRRRR");
    assert_owned_equal(row(201, "{'credentials':'x'}", 17), "OFFOF");
    assert_owned_equal(row(202, "{'operation':7}", 17), "OFFOF");
    assert_owned_equal(row(204, NULL, 17), "OFOOO");
    assert_owned_equal(row(302, NULL, 17), "JJJJJ");
    assert_owned_equal(row(400, "{}", 17), "JJJJJ");
    assert_owned_equal(row(408, "{}", 17), "JJJJJ");
    assert_owned_equal(row(408, "{}", 13), "OJJOJ");
    assert_owned_equal(row(410, "{}", 17), "JJDJD");
    assert_owned_equal(row(422, "{'error':'ConcurrencyError'}", 17), "AAAAA");
    assert_owned_equal(row(503, NULL, 17), "OFOOO");
    assert_owned_equal(row(0, NULL, 17), "OFFOF");
}

TEST(only_a_clear_answer_ends_polling)
{
    assert_owned_equal(row(200, "{'state':'in progress'}", 0), "RRRRR");
    assert_owned_equal(row(200, "{'state':'succeeded'}", 0), "DDDDD");
    assert_owned_equal(row(200, "{'state':'failed'}", 0), "OFOOO");
    assert_owned_equal(row(410, "{}", 0), "AADAD");
    assert_owned_equal(row(200, "{'state':'done'}", 0), "AAAAA");
    assert_owned_equal(row(500, "{'state':'succeeded'}", 0), "AAAAA");
}

TEST(the_gap_between_polls_stays_at_seconds)
{
    assert_int_equal(osb_poll_delay(0, 0), 1 * SECONDS);
    assert_int_equal(osb_poll_delay(10 * MINUTES, 0), 5 * SECONDS);
    assert_int_equal(osb_poll_delay(100 * HOURS, 0), 5 * SECONDS);
    assert_int_equal(osb_poll_delay(0, 90 * SECONDS), 90 * SECONDS);
}

TEST(ids_stay_text_and_a_poll_names_the_old_plan)
{
    AUTO(json_t) *now = tree("{'id':'../a?b','offering':{'id':'s&1'},'plan':{'id':'new'}}");
    AUTO(json_t) *before = tree("{'plan':{'id':'old one'}}");
    AUTO(json_t) *handle = tree("{'operation':'x=1#'}");
    assert_owned_equal(
        osb_poll_path(&(Job){"", ACTION_UPDATE, now, before, .handle = handle}),
        "service_instances/..%2Fa%3Fb/last_operation?service_id=s%261&plan_id=old%20one"
        "&operation=x%3D1%23");
}

TEST(an_update_names_only_what_changes)
{
    AUTO(json_t) *before =
        tree("{'plan':{'id':'p'},'revision':'1.0.0','parameters':{'a':1,'b':2}}");
    AUTO(json_t) *now = tree("{'plan':{'id':'p'},'revision':'2.0.0','parameters':{'a':1,'b':3}}");
    AUTO(json_t) *body = osb_start_body(&(Job){"", ACTION_UPDATE, now, before}, &(OsbPlace){0}, 17);
    assert_json(body, "{'context':{'platform':'kubernetes'},'parameters':{'b':3},"
                      "'maintenance_info':{'version':'2.0.0'},"
                      "'previous_values':{'plan_id':'p','maintenance_info':{'version':'1.0.0'}}}");
}

TEST(a_form_definition_gives_order_groups_and_passwords)
{
    AUTO(json_t) *catalog = tree(
        "{'services':[{'id':'s','name':'s','plans':[{'id':'p','name':'p','schemas':{"
        "'service_instance':{'create':{'parameters':{'properties':{'z':{},'a':{},'m':{}}}}}},"
        "'metadata':{'schemas':{'service_instance':{'create':{'openshift_form_definition':[{'type':"
        "'fieldset','title':'Login','items':[{'key':'m','type':'password'},'gone']}]}}}}}]}]}");
    Error error;
    AUTO(Faults) faults = {0};
    AUTO(json_t) *offerings = NULL;
    assert_int_equal(listing_to_offerings(catalog, "b", &faults, &offerings, &error), 0);

    const json_t *plan = json_array_get(json_at(json_array_get(offerings, 0), "spec.plans"), 0);
    assert_json(
        json_at(plan, "forms.create"),
        "[{'name':'m','group':'Login','displayType':'password'},{'name':'z'},{'name':'a'}]");
    assert_json(json_at(plan, "schemas.create.properties.m"), "{'format':'password'}");
}

RUN_TESTS(CASE(replies_follow_the_table_of_orphan_mitigation),
          CASE(only_a_clear_answer_ends_polling), CASE(the_gap_between_polls_stays_at_seconds),
          CASE(ids_stay_text_and_a_poll_names_the_old_plan),
          CASE(an_update_names_only_what_changes),
          CASE(a_form_definition_gives_order_groups_and_passwords))
