/* SaltMaster: keeps a login and an event stream, and says what the master lacks. */

#include <stdatomic.h>

#include "controller/runtime/in_use.h"
#include "controller/runtime/secret.h"
#include "reconcilers/salt/client/links.h"
#include "reconcilers/salt/client/survey.h"
#include "reconcilers/salt/family.h"

/* Users' Secrets are not watched, so it is read again this often. */
#define SECRET_RECHECK (1 * MINUTES)
/* Also how often a refused password is tried, which could otherwise lock the account. */
#define SURVEY_INTERVAL (10 * MINUTES)
#define RETRY_MAX (30 * SECONDS)
#define RUNNER_RECHECK (30 * SECONDS)
/* Each of our calls makes events. A stream that shows none within this is broken. */
#define ECHO_TIMEOUT (15 * SECONDS)

/* A master's Secret is needed for as long as the master is. */
static char *needed_secret(Span master)
{
    Span finalizers = scan_path(master, "metadata.finalizers");
    AUTO(json_t) *list = json_loadb(finalizers.data ?: "", finalizers.size, 0, NULL);
    return json_contains(list, IN_USE_FINALIZER) ? key_named_at(master, "spec.secretRef.name")
                                                 : xstrdup("");
}

static const Use USES_SECRET = {&SALT_MASTER, &SECRET, &(Index){"secret", needed_secret}};

static int load_login(Reconcile *r, Link *link)
{
    AUTO(json_t) *secret = NULL;
    AUTO(SaltApi) *api = NULL;
    const char *name = json_text_at(r->spec, "secretRef.name");
    bool usable = secret_read(r->kube, r->namespace, name, &secret, &r->error) == 0 &&
                  salt_api_new(r->spec, secret, &api, &r->error) == 0;
    if (!usable && r->error.code != ERROR_NOT_FOUND && r->error.code != ERROR_INVALID)
        return -1;

    if (!api || !link->api || !salt_api_equal(api, link->api)) {
        stream_free(TAKE(link->stream));
        salt_api_unref(link->api);
        link->api = TAKE(api);
        link->survey_at = 0;
    }
    return usable ? 0 : -1;
}

static bool misses_events(const Link *link)
{
    return (stream_is_open(link->stream) || stream_state(link->stream) == STREAM_UNPROVEN) &&
           salt_echo_overdue(link->api) > ECHO_TIMEOUT;
}

static void keep_stream(Reconcile *r, Link *link)
{
    const Salt *salt = r->data;
    StreamState state = link->stream ? stream_state(link->stream) : STREAM_UNPROVEN;
    if (link->stream && misses_events(link)) {
        stream_free(TAKE(link->stream));
        state = STREAM_BROKEN;
    } else if (state == STREAM_DENIED && status_has_request(&r->status)) {
        stream_free(TAKE(link->stream));
    }
    if (!link->stream)
        link->stream = stream_start(link->api, r->key, salt->tracker, r->controller, state);
}

/* A survey also makes the events that prove a new stream, and tells why one has broken. */
static bool stream_calls_for_survey(const Reconcile *r, const Link *link)
{
    if (!link->stream)
        return false;
    StreamState state = stream_state(link->stream);
    if (stream_is_open(link->stream))
        return state != STREAM_RECEIVING && salt_echo_overdue(link->api) < 0;
    return state == STREAM_BROKEN && is_ready(r->object);
}

static bool survey_is_due(Reconcile *r, Link *link)
{
    /* Only a survey makes it Ready again, whatever the failure was. */
    bool is_failing = !is_ready(r->object) && !is_stalled(r->object);
    if (atomic_exchange(&link->survey_requested, false) || is_failing ||
        status_has_request(&r->status) ||
        json_int_at(r->status.draft, "observedGeneration") !=
            json_int_at(r->object, "metadata.generation") ||
        stream_calls_for_survey(r, link))
        link->survey_at = 0;
    return clock_now() >= link->survey_at;
}

static void report_stream(Reconcile *r, const Link *link)
{
    StreamState state = link->stream ? stream_state(link->stream) : STREAM_BROKEN;
    if (state == STREAM_UNPROVEN)
        return;
    json_put_text(r->status.draft, "eventStream",
                  state == STREAM_RECEIVING ? "Connected" : "Disconnected");
    survey_note(r->status.draft, EVENTS_RIGHT,
                state == STREAM_DENIED ? "jobs are polled, and show no progress" : NULL);
}

static Outcome describe(Reconcile *r)
{
    const char *version = json_text_at(r->status.draft, "version");
    AUTO(char) *lacks = json_join(json_at(r->status.draft, "missing"), "name", DESCRIPTION_MAX);
    return outcome_ready(r, "LoggedIn", "logged in to Salt%s%s%s%s", *version ? " " : "", version,
                         *lacks ? "; lacks " : "", lacks);
}

static Outcome refuse(Reconcile *r, Link *link)
{
    if (r->error.code == ERROR_INVALID)
        return outcome_stalled(r, "Misconfigured", "%s", r->error.message);
    if (r->error.code == ERROR_NOT_FOUND) {
        link->survey_at = clock_now() + RUNNER_RECHECK;
        return outcome_after(outcome_stalled(r, RUNNER_NEEDED, "%s", r->error.message),
                             RUNNER_RECHECK);
    }
    if (r->error.code == ERROR_DENIED) {
        stream_free(TAKE(link->stream));
        return outcome_stalled(r, "LoginRefused", "%s", r->error.message);
    }
    link->survey_at = 0;
    return outcome_after(outcome_retry(r, "Unreachable"), RETRY_MAX);
}

static Outcome maintain_link(Reconcile *r, Link *link)
{
    if (load_login(r, link) < 0) {
        link->survey_at = 0;
        return outcome_from_error(r, "SecretUnusable");
    }

    if (survey_is_due(r, link)) {
        if (!reconcile_claim_peer(r, salt_api_peer(link->api)))
            return outcome_unchanged();
        link->survey_at = clock_now() + SURVEY_INTERVAL;
        if (salt_login(link->api, r->http, &r->error) < 0)
            return refuse(r, link);
        keep_stream(r, link);
        if (survey_master(link->api, r->http, r->status.draft, &r->error) < 0)
            return refuse(r, link);
        r->error = (Error){0};
    } else if (is_ready(r->object) && link->stream) {
        keep_stream(r, link);
    } else {
        return outcome_unchanged();
    }
    report_stream(r, link);
    return describe(r);
}

static Outcome reconcile(Reconcile *r)
{
    const Salt *salt = r->data;
    if (in_use_hold(r, &USES_SECRET) < 0)
        return outcome_retry(r, "CannotHoldSecret");

    Link *link = links_open(salt->links, r->key);
    Outcome outcome = maintain_link(r, link);
    links_publish(salt->links, link);
    if (link->stream || is_stalled(r->object) || outcome.kind != OUTCOME_DONE)
        report_stream(r, link);

    /* What the survey found is nowhere else, so it must be made again if it cannot be saved. */
    if (reconcile_save(r) < 0) {
        link->survey_at = 0;
        return outcome_retry(r, "CannotRecord");
    }
    bool awaits_echo = link->stream && stream_state(link->stream) == STREAM_UNPROVEN;
    return outcome_after(outcome, awaits_echo ? ECHO_TIMEOUT + SECONDS : SECRET_RECHECK);
}

static void forget(void *data, const char *key)
{
    const Salt *salt = data;
    links_close(salt->links, key);
}

void salt_masters_install(Manager *manager, Salt *salt)
{
    manager_control(manager, &(ControllerSpec){SALT_MASTER_CONTROLLER, &SALT_MASTER, reconcile,
                                               forget, .data = salt});
    in_use_track(manager, &USES_SECRET);
}
