#include "reconcilers/salt/client/survey.h"

#include "base/text.h"

#define RUNNER_PROTOCOL 1
#define FACT_MAX 64

#define NO_PROGRESS_EFFECT "the ends of states are not reported, so there is no percentage"
#define INSTALL_RUNNER                                                                             \
    "copy this release's contrib/salt/_runners/lastop.py to _runners in a file root, and run "     \
    "salt-run saltutil.sync_runners"

static int ask_runner(SaltApi *api, Http *http, json_t **ret, Error *error)
{
    AUTO(json_t) *info = NULL;
    if (salt_call(api, http, "lastop.info", NULL, &info, error) < 0) {
        if (salt_lacks_function(error))
            return fail(error, ERROR_NOT_FOUND,
                        "%s lacks the lastop runner, or this login the right to lastop.*; grant "
                        "that in external_auth, " INSTALL_RUNNER,
                        salt_api_peer(api));
        if (error->status == 400)
            error->code = ERROR_INVALID;
        return -1;
    }

    /* It is there, but failed: most likely it cannot write its claims. */
    if (!json_is_object(info))
        return fail(error, ERROR_FAILED, "lastop.info fails on %s; try it with salt-run",
                    salt_api_peer(api));
    if (json_int_at(info, "protocol") != RUNNER_PROTOCOL)
        return fail(error, ERROR_NOT_FOUND,
                    "the lastop runner on %s has a protocol that this release does not "
                    "know; " INSTALL_RUNNER,
                    salt_api_peer(api));
    *ret = TAKE(info);
    return 0;
}

/* The first runner did not tell its revision. */
static int64_t revision_of(const json_t *info)
{
    return MAX(json_int_at(info, "revision"), 1);
}

static int check_revision(const SaltApi *api, const json_t *info, Error *error)
{
    if (revision_of(info) >= RUNNER_REVISION)
        return 0;
    return fail(error, ERROR_NOT_FOUND,
                "the lastop runner on %s is older than this operator; " INSTALL_RUNNER,
                salt_api_peer(api));
}

int survey_runner(SaltApi *api, Http *http, json_t **ret, Error *error)
{
    AUTO(json_t) *info = NULL;
    if (ask_runner(api, http, &info, error) < 0 || check_revision(api, info, error) < 0)
        return -1;
    *ret = TAKE(info);
    return 0;
}

void survey_note(json_t *status, const char *name, const char *effect)
{
    AUTO(json_t) *missing = json_array();
    JSON_EACH(item, json_at(status, "missing"))
        if (strcmp(json_text_at(item, "name"), name) < 0)
            json_array_append(missing, item);
    if (effect)
        json_array_append_new(missing, json_pack("{ss ss}", "name", name, "effect", effect));
    JSON_EACH(item, json_at(status, "missing"))
        if (strcmp(json_text_at(item, "name"), name) > 0)
            json_array_append(missing, item);
    json_put(status, "missing", json_array_size(missing) ? TAKE(missing) : NULL);
}

static void put_fact(json_t *status, const char *path, const char *text)
{
    bool plain = strlen(text) <= FACT_MAX && !strpbrk(text, " \n");
    json_put(status, path, *text && plain ? json_clean_string(text, FACT_MAX) : NULL);
}

/* `info` is NULL without a runner. What an earlier survey found goes, but for the stream's part. */
static void report(const json_t *info, json_t *status)
{
    const json_t *settings = json_at(info, "settings");
    put_fact(status, "version", json_text_at(info, "version"));
    put_fact(status, "claimStore", json_text_at(info, "store"));
    json_put(status, "runnerRevision", info ? json_integer(revision_of(info)) : NULL);

    json_t *events = json_find(json_at(status, "missing"), "name", EVENTS_RIGHT);
    json_put(status, "missing", events ? json_pack("[O]", events) : NULL);
    if (settings && !json_bool_at(settings, "state_events"))
        survey_note(status, "state_events: True", NO_PROGRESS_EFFECT);
    if (json_bool_at(settings, "local"))
        survey_note(status, "local: False", NO_PROGRESS_EFFECT);
}

int survey_master(SaltApi *api, Http *http, json_t *status, Error *error)
{
    AUTO(json_t) *info = NULL;
    if (ask_runner(api, http, &info, error) < 0) {
        if (error->code == ERROR_NOT_FOUND)
            report(NULL, status);
        return -1;
    }
    report(info, status);

    const json_t *clients = json_at(info, "settings.netapi_enable_clients");
    if (json_is_array(clients) && !json_contains(clients, "runner_async"))
        return fail(error, ERROR_INVALID, "netapi_enable_clients of %s must list runner_async",
                    salt_api_peer(api));
    return check_revision(api, info, error);
}
