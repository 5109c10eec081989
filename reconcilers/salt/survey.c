#include "reconcilers/salt/survey.h"

#include "base/text.h"

#define RUNNER_PROTOCOL 1
#define FACT_MAX 64

#define NO_PROGRESS_EFFECT "the ends of states are not reported, so there is no percentage"
#define NO_CACHE_EFFECT "a result whose event is missed cannot be found"

/* A function that is unknown or not permitted gives NULL, and is no failure. */
static int ask(SaltApi *api, Http *http, const char *function, json_t *owned_arguments,
               json_t **ret, Error *error)
{
    AUTO(json_t) *arguments = owned_arguments;
    if (salt_call(api, http, function, arguments, ret, error) == 0 || salt_lacks_function(error))
        return 0;
    if (error->status == 400)
        error->code = ERROR_INVALID;
    return -1;
}

/* Gathers what lastop.info would have said, as far as the login may. */
static int ask_stock_salt(SaltApi *api, Http *http, json_t *facts, Error *error)
{
    static const char *const settings[] = {"state_events",   "local",     "netapi_enable_clients",
                                           "runner_returns", "job_cache", "ext_job_cache"};
    json_t *version = NULL;
    if (ask(api, http, "salt.cmd", json_pack("{ss}", "fun", "test.version"), &version, error) < 0)
        return -1;
    json_put(facts, "version", version);

    for (size_t i = 0; i < COUNT(settings); i++) {
        json_t *value = NULL;
        if (ask(api, http, "config.get", json_pack("{ss}", "key", settings[i]), &value, error) < 0)
            return -1;
        if (!value)
            break;
        AUTO(char) *path = format("settings.%s", settings[i]);
        json_put(facts, path, value);
    }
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

static void note_if(json_t *status, bool lacking, const char *name, const char *effect)
{
    survey_note(status, name, lacking ? effect : NULL);
}

static void put_fact(json_t *status, const char *path, const char *text)
{
    bool plain = strlen(text) <= FACT_MAX && !strpbrk(text, " \n");
    json_put(status, path, *text && plain ? json_clean_string(text, FACT_MAX) : NULL);
}

static void report(const json_t *facts, json_t *status)
{
    const json_t *settings = json_at(facts, "settings");
    put_fact(status, "version", json_text_at(facts, "version"));
    put_fact(status, "claimStore", json_text_at(facts, "store"));

    note_if(status, !json_at(status, "claimStore"), "the lastop runner",
            "a job whose start is in doubt cannot be sent again, and may end as Unknown");
    note_if(status, !settings, "the right to config.get", "its settings cannot be checked");
    note_if(status, settings && !json_bool_at(settings, "state_events"), "state_events: True",
            NO_PROGRESS_EFFECT);
    note_if(status, json_bool_at(settings, "local"), "local: False", NO_PROGRESS_EFFECT);
    note_if(status, json_is_false(json_at(settings, "runner_returns")), "runner_returns: True",
            NO_CACHE_EFFECT);
    note_if(status, json_is_false(json_at(settings, "job_cache")), "job_cache: True",
            NO_CACHE_EFFECT);
    note_if(status, *json_text_at(settings, "ext_job_cache"), "ext_job_cache: ''", NO_CACHE_EFFECT);
}

int survey_master(SaltApi *api, Http *http, json_t *status, Error *error)
{
    AUTO(json_t) *facts = NULL;
    if (ask(api, http, "lastop.info", NULL, &facts, error) < 0)
        return -1;

    /* It is there, but failed: most likely it cannot write its claims. */
    if (json_is_string(facts))
        return fail(error, ERROR_FAILED, "lastop.info fails on %s; try it with salt-run",
                    salt_api_peer(api));
    if (json_int_at(facts, "protocol") != RUNNER_PROTOCOL) {
        json_decref(facts);
        facts = json_object();
        if (ask_stock_salt(api, http, facts, error) < 0)
            return -1;
    }
    report(facts, status);

    const json_t *clients = json_at(facts, "settings.netapi_enable_clients");
    if (json_is_array(clients) && !json_contains(clients, "runner_async"))
        return fail(error, ERROR_INVALID, "netapi_enable_clients of %s must list runner_async",
                    salt_api_peer(api));
    return 0;
}
