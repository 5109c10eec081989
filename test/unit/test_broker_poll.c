#include "test/unit/unit.h"

#include "server/broker/poll.h"

#define LIVE "'metadata':{'uid':'3f2a9c1b-0000','generation':3}"
#define DELETING "'metadata':{'uid':'3f2a9c1b-0000','generation':3,'deletionTimestamp':'now'}"
#define READY(status, generation)                                                                  \
    "{'type':'Ready','status':'" status "','observedGeneration':" generation ",'message':'m]\\n'}"
#define STALLED(generation) "{'type':'Stalled','status':'True','observedGeneration':" generation "}"
#define STATUS(conditions) ",'status':{'conditions':[" conditions "]}"
#define HISTORY                                                                                    \
    ",'status':{'lastOperation':{'generation':3,'state':'InProgress'},"                            \
    "'history':[{'generation':2,'state':'Failed','description':'no'}, "                            \
    "{'generation':1,'state':'Succeeded','description':''}]}"

static void check(const char *members, const char *ticket, const char *expected)
{
    AUTO(char) *braced = format("{%s}", members), *object = quoted(braced);
    AUTO(Buf) out = buf_make(KIB);
    poll_print(poll_of(span_of(object), ticket_parse(ticket)), &out);
    AUTO(json_t) *answer = json_loads(out.data, 0, NULL);
    assert_json(answer, expected);
}

TEST(a_ticket_names_the_resource_and_its_generation)
{
    AUTO(json_t) *live = tree("{" LIVE "}"), *deleting = tree("{" DELETING "}");
    assert_owned_equal(ticket_print(live), "apply-3f2a9c1b-3");
    assert_owned_equal(ticket_print(deleting), "delete-3f2a9c1b-3");
    assert_true(ticket_parse("delete-3f2a9c1b-3").deletes);

    const char *const wrong[] = {
        "",           "apply-",           "apply-3f2a9c1b",  "apply-3f2a9c1b-",
        "apply-3f-1", "apply-3f2a9c1b-0", "other-3f2a9c1b-1"};
    for (size_t i = 0; i < COUNT(wrong); i++)
        assert_int_equal(ticket_parse(wrong[i]).generation, 0);
}

TEST(a_cache_answers_only_once_it_has_seen_the_request)
{
    AUTO(char) *text = quoted("{" LIVE "}");
    Span object = span_of(text);
    assert_true(ticket_is_reflected(ticket_parse("apply-3f2a9c1b-2"), object));
    assert_true(ticket_is_reflected(ticket_parse("apply-3f2a9c1b-3"), object));
    assert_false(ticket_is_reflected(ticket_parse("delete-3f2a9c1b-4"), object));
    assert_false(ticket_is_reflected(ticket_parse("apply-00000000-1"), object));
    assert_false(ticket_is_reflected(ticket_parse(""), object));
    assert_false(ticket_is_reflected(ticket_parse("apply-3f2a9c1b-1"), span_of("")));
}

TEST(only_the_present_generations_conditions_count)
{
    const char *ticket = "apply-3f2a9c1b-3";
    const char *accepted = "{'state':'in progress','description':'accepted'}";
    check(LIVE, ticket, accepted);
    check(LIVE STATUS(READY("True", "2")), ticket, accepted);
    check(LIVE STATUS(READY("False", "2") "," STALLED("2")), ticket, accepted);
    check(LIVE STATUS(READY("False", "3")), ticket,
          "{'state':'in progress','description':'m]\\n'}");
    check(LIVE STATUS(READY("True", "3")), ticket, "{'state':'succeeded','description':'m]\\n'}");
    check(LIVE STATUS(STALLED("3") "," READY("False", "3")), "",
          "{'state':'failed','description':'m]\\n'}");
}

TEST(a_deletion_never_succeeds_while_the_resource_exists)
{
    check(DELETING STATUS(READY("True", "3")), "delete-3f2a9c1b-3",
          "{'state':'in progress','description':'m]\\n'}");
    check(DELETING STATUS(READY("False", "3") "," STALLED("3")), "delete-3f2a9c1b-2",
          "{'state':'failed','description':'m]\\n'}");
}

TEST(an_earlier_operation_keeps_its_result)
{
    check(LIVE HISTORY, "apply-3f2a9c1b-1", "{'state':'succeeded'}");
    check(DELETING HISTORY, "apply-3f2a9c1b-2", "{'state':'failed','description':'no'}");
    check(DELETING, "apply-3f2a9c1b-2", "{'state':'failed','description':'it is being deleted'}");
}

RUN_TESTS(CASE(a_ticket_names_the_resource_and_its_generation),
          CASE(a_cache_answers_only_once_it_has_seen_the_request),
          CASE(only_the_present_generations_conditions_count),
          CASE(a_deletion_never_succeeds_while_the_resource_exists),
          CASE(an_earlier_operation_keeps_its_result))
