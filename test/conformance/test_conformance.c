/* Takes every driver through the same faults, under its real reconciler or command.
 *
 *     scenarios.c  what goes wrong, at each write     subjects/  the drivers, and their fake peers
 *     trial.c      one run through one of those       ledger.c   what must hold at any time
 *     network.c    where a write meets its fault      verdict.c  what must hold at the end
 */

#include <sanitizer/asan_interface.h>

#include "test/conformance/ledger.h"
#include "test/conformance/scenarios.h"

/* Most of the time goes to ASan's allocator, and these make that cheaper. To see where a reported
 * block came from, set ASAN_OPTIONS=malloc_context_size=30. */
__attribute__((visibility("default"))) const char *__asan_default_options(void)
{
    return "malloc_context_size=2:quarantine_size_mb=1:thread_local_quarantine_size_kb=64";
}

#define assert_conforms(subject) assert_int_equal(scenarios_run_all(&(subject)), 0)

TEST(an_osm_instantiation_conforms)
{
    assert_conforms(OSM_INSTANTIATE);
}

TEST(an_osm_upgrade_conforms)
{
    assert_conforms(OSM_UPGRADE);
}

TEST(an_osm_termination_conforms)
{
    assert_conforms(OSM_TERMINATE);
}

TEST(an_osm_instantiation_by_the_cli_conforms)
{
    assert_conforms(OSM_CLI_INSTANTIATE);
}

TEST(an_osm_upgrade_by_the_cli_conforms)
{
    assert_conforms(OSM_CLI_UPGRADE);
}

TEST(a_salt_step_conforms)
{
    assert_conforms(SALT_ORCHESTRATE);
}

TEST(a_bundles_provision_conforms)
{
    assert_conforms(BUNDLE_PROVISION);
}

TEST(a_brokers_provision_conforms)
{
    assert_conforms(BROKER_PROVISION);
}

/* Runs a trial whose chosen write is the job's request, and gives the ledger's operations. */
static json_t *operations_after(const Subject *subject, const Scenario *scenario)
{
    trial_run(subject, scenario, scenarios_run_clean(subject).job);
    json_t *operations = json_incref(ledger.operations);
    trial_done();
    return operations;
}

static void assert_observed_once(const json_t *operation, const char *type, const char *ending)
{
    assert_string_equal(json_text_at(operation, "type"), type);
    assert_string_equal(json_text_at(operation, "ending"), ending);
    assert_int_equal(json_int_at(operation, "starts"), 1);
    assert_int_equal(json_int_at(operation, "ends"), 1);
}

TEST(the_observer_sees_the_end_of_an_operation_that_is_superseded_in_the_same_write)
{
    AUTO(json_t) *operations =
        operations_after(&OSM_UPGRADE, &(Scenario){.fault = LATE_AFTER_END, .incident = DELETE});
    const json_t *upgrade = json_array_get(operations, 0);
    const json_t *terminate = json_array_get(operations, 1);
    assert_observed_once(upgrade, "upgrade", "Cancelled/Superseded");
    assert_observed_once(terminate, "terminate", "Succeeded/Completed");
    assert_int_equal(json_int_at(upgrade, "ended_in"), json_int_at(terminate, "started_in"));
}

TEST(the_observer_sees_the_end_of_an_operation_whose_resource_is_let_go)
{
    const Subject *const subjects[] = {&OSM_INSTANTIATE, &BROKER_PROVISION};
    for (size_t i = 0; i < COUNT(subjects); i++) {
        AUTO(json_t) *operations = operations_after(subjects[i], &(Scenario){.incident = ORPHAN});
        assert_int_equal(json_array_size(operations), 1);
        assert_observed_once(json_array_get(operations, 0), subjects[i]->type,
                             "Cancelled/Abandoned");
    }
}

RUN_TESTS(CASE(an_osm_instantiation_conforms), CASE(an_osm_upgrade_conforms),
          CASE(an_osm_termination_conforms), CASE(an_osm_instantiation_by_the_cli_conforms),
          CASE(an_osm_upgrade_by_the_cli_conforms), CASE(a_salt_step_conforms),
          CASE(a_bundles_provision_conforms), CASE(a_brokers_provision_conforms),
          CASE(the_observer_sees_the_end_of_an_operation_that_is_superseded_in_the_same_write),
          CASE(the_observer_sees_the_end_of_an_operation_whose_resource_is_let_go))
