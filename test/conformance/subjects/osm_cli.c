/* The same drivers under `lastop osm apply`, whose status is in memory. After a crash, its user
 * runs it again. */

#include "reconcilers/osm/workspace/instances.h"
#include "test/conformance/subjects/osm_nbi.h"
#include "test/conformance/trial.h"

#define TIMEOUT (1 * MINUTES)

static Stop *stop;
static size_t failures;

static bool show_nothing(UNUSED int progress, UNUSED const char *text)
{
    return true;
}

static void tell_nothing(UNUSED LogLevel level, UNUSED const char *pattern, ...)
{
}

static void apply(void)
{
    Error error;
    AUTO(json_t) *settings = tree(OSM_CONNECTION);
    AUTO(OsmConnection) connection = {0};
    assert_int_equal(osm_connection_from_secret(settings, &connection, &error), 0);

    AUTO(Stop) *own_stop = stop = stop_new();
    AUTO(Http) *http = http_new(own_stop);
    AUTO(Nbi) *nbi = nbi_new(http, &connection);
    AUTO(json_t) *spec = tree("{" OSM_ORDER "}");
    Repository repository = {.services = {&(OpsService){.name = "edge", .spec = spec}, 1}};
    Sync sync = {.options.owner = {OSM_OWNER, .is_cli = true}};
    Workspace workspace = {
        .deadline = clock_now() + TIMEOUT,
        .tell = tell_nothing,
        .show_progress = show_nothing,
        .repository = &repository,
        .http = http,
        .nbi = nbi,
        .sync = &sync,
    };
    failures = instances_apply(&workspace);
}

static bool sleep_a_tick(void)
{
    if (trial.crashed)
        stop_request(stop);
    else
        trial_tick();
    return !trial.crashed;
}

static bool reports_success(void)
{
    return failures == 0;
}

static const Program APPLY = {apply, sleep_a_tick, reports_success};

const Subject OSM_CLI_INSTANTIATE = {
    .type = "instantiate",
    .program = &APPLY,
    .peer = &OSM_NBI,
    .endings = {OSM_ENDINGS},
    .prepare = osm_open_empty,
    .has_intent = osm_has_intent,
};

const Subject OSM_CLI_UPGRADE = {
    .type = "upgrade",
    .program = &APPLY,
    .peer = &OSM_NBI,
    .endings = {OSM_ENDINGS, .traceless = "Unknown/Unconfirmed"},
    .prepare = osm_open_deployed,
    .has_intent = osm_has_intent,
};
