#include "reconcilers/salt/job/lookup.h"

#include "base/text.h"

/* The runner keeps claims for 30 days. Well before that, an absent one stops proving anything. */
#define CLAIM_TRUSTED_FOR (24 * HOURS * 7)
#define CANDIDATES_PER_SEARCH 10
#define CLOCK_MARGIN (2 * SECONDS)

void finding_done(Finding *finding)
{
    json_decref(finding->result);
}

static const char *key_of(const JobLookup *lookup)
{
    return json_text_at(lookup->job, "key");
}

static const char *jid_of(const JobLookup *lookup)
{
    return json_text_at(lookup->job, "jid");
}

/* A runner's exception comes as a string, with status 200. */
static int ask(const JobLookup *lookup, const char *function, json_t *owned_arguments,
               json_type expected, json_t **ret, Error *error)
{
    AUTO(json_t) *arguments = owned_arguments;
    AUTO(json_t) *answer = NULL;
    if (salt_call(lookup->api, lookup->http, function, arguments, &answer, error) < 0)
        return -1;
    if (json_typeof(answer) != expected)
        return fail(error, ERROR_FAILED, "%s fails on %s; see the master's log", function,
                    salt_api_peer(lookup->api));
    *ret = TAKE(answer);
    return 0;
}

static bool absence_is_proof(const JobLookup *lookup, const json_t *answer)
{
    return !*jid_of(lookup) &&
           streq(json_text_at(answer, "store"), json_text_at(lookup->job, "claimStore")) &&
           clock_wall() < json_time_at(lookup->job, "createdAt", 0) + CLAIM_TRUSTED_FOR;
}

/* Leaves FOUND_NOTHING if the claims cannot tell. */
static int look_up_claim(const JobLookup *lookup, Finding *finding, Error *error)
{
    AUTO(json_t) *answer = NULL;
    json_t *arguments = json_pack("{ss}", "orchestration_jid", key_of(lookup));
    if (lookup->stop != STOP_NOT)
        json_put(arguments, "interrupt", json_boolean(lookup->stop == STOP_BETWEEN_STATES));
    if (ask(lookup, lookup->stop == STOP_NOT ? "lastop.lookup" : "lastop.stop", arguments,
            JSON_OBJECT, &answer, error) < 0)
        return salt_lacks_function(error) ? 0 : -1;

    const char *state = json_text_at(answer, "state");
    finding->jid = jid_from(json_text_at(answer, "jid"));
    finding->result = json_incref(json_at(answer, "result"));
    if (finding->result)
        finding->kind = FOUND_RESULT;
    else if (streq(state, "running"))
        finding->kind = FOUND_RUNNING;
    else if (streq(state, "lost"))
        finding->kind = FOUND_LOST;
    else if (streq(state, "absent") && absence_is_proof(lookup, answer))
        finding->kind = FOUND_UNCLAIMED;
    else if (streq(state, "withdrawn") && absence_is_proof(lookup, answer))
        finding->kind = FOUND_WITHDRAWN;
    return 0;
}

/* Of a running job, or of the data of a return event. */
static bool is_ours(const JobLookup *lookup, const json_t *job)
{
    return ends_with(json_text_at(job, "fun"), ".orchestrate") &&
           json_find(json_at(job, "fun_args"), "orchestration_jid", key_of(lookup)) &&
           !json_at(job, "return.duplicate_of");
}

/* Before Salt 3008 the list is always empty. One that works includes the call that asks for it. */
static int search_running(const JobLookup *lookup, Finding *finding, Error *error)
{
    AUTO(json_t) *running = NULL;
    if (ask(lookup, "jobs.master", NULL, JSON_ARRAY, &running, error) < 0)
        return salt_lacks_function(error) ? 0 : -1;

    if (json_find(running, "fun", "runner.jobs.master"))
        finding->kind = FOUND_MISSING;
    JSON_EACH(job, running)
        if (*jid_of(lookup) ? streq(json_text_at(job, "jid"), jid_of(lookup))
                            : is_ours(lookup, job))
            *finding = (Finding){FOUND_RUNNING, jid_from(json_text_at(job, "jid")),
                                 .claims_are_gone = finding->claims_are_gone};
    return 0;
}

/* Gives NULL until the job has ended. The answer's `Error` means nothing: it is there for running
 * jobs, and on some releases beside a whole result. */
static int read_cache(const JobLookup *lookup, const char *jid, json_t **ret, Error *error)
{
    AUTO(json_t) *job = NULL;
    if (ask(lookup, "jobs.list_job", json_pack("{ss}", "jid", jid), JSON_OBJECT, &job, error) < 0)
        return -1;

    /* Where a part was trimmed, a string stands in its place. */
    json_t *part = json_at(job, "Result");
    if (json_is_object(part))
        part = json_object_iter_value(json_object_iter(part));
    *ret = json_incref(json_is_object(part) ? json_at(part, "return") : part);
    return 0;
}

static int list_candidates(const JobLookup *lookup, json_t **ret, Error *error)
{
    Usec created = json_time_at(lookup->job, "createdAt", 0);
    TimeText since = time_text(salt_master_time(lookup->api, created) - CLOCK_MARGIN);
    since.text[strcspn(since.text, "Z")] = '\0';
    json_t *arguments =
        json_pack("{ss ss}", "search_function", "runner.*.orchestrate", "start_time", since.text);
    return ask(lookup, "jobs.list_jobs", arguments, JSON_OBJECT, ret, error);
}

/* The cache's index lacks the arguments, so each job since this one's creation is opened. */
static int search_cache(const JobLookup *lookup, Finding *finding, Error *error)
{
    AUTO(json_t) *candidates = NULL;
    if (list_candidates(lookup, &candidates, error) < 0)
        return -1;

    int opened = 0;
    JSON_EACH_MEMBER(jid, summary, candidates) {
        if (json_contains(lookup->ruled_out, jid))
            continue;
        if (++opened > CANDIDATES_PER_SEARCH) {
            finding->kind = FOUND_NOTHING;
            break;
        }

        AUTO(json_t) *result = NULL;
        if (read_cache(lookup, jid, &result, error) < 0)
            return -1;
        if (is_ours(lookup, result)) {
            finding->jid = jid_from(jid);
            finding->result = TAKE(result);
            break;
        }
        if (result)
            json_array_append_new(lookup->ruled_out, json_string(jid));
    }
    return 0;
}

/* A job leaves the running ones just before it enters the cache, so they are asked first. */
static int search(const JobLookup *lookup, Finding *finding, Error *error)
{
    if (search_running(lookup, finding, error) < 0)
        return -1;
    if (finding->kind == FOUND_RUNNING)
        return 0;

    if (*jid_of(lookup) ? read_cache(lookup, jid_of(lookup), &finding->result, error) < 0
                        : search_cache(lookup, finding, error) < 0)
        return -1;
    if (finding->result)
        finding->kind = FOUND_RESULT;
    return 0;
}

int lookup_soft_kill(const JobLookup *lookup, Error *error)
{
    AUTO(json_t) *answer = NULL;
    json_t *arguments = json_pack("{ss}", "jid", key_of(lookup));
    if (ask(lookup, "state.soft_kill", arguments, JSON_NULL, &answer, error) < 0)
        return error->status == 401 ? 0 : -1;
    return 0;
}

int lookup_job(const JobLookup *lookup, Finding *finding, Error *error)
{
    if (*json_text_at(lookup->job, "claimStore")) {
        if (look_up_claim(lookup, finding, error) < 0)
            return -1;
        if (finding->kind != FOUND_NOTHING)
            return 0;
        finding->claims_are_gone = true;
    }
    if (lookup->stop == STOP_BETWEEN_STATES && lookup_soft_kill(lookup, error) < 0)
        return -1;
    return search(lookup, finding, error);
}

int lookup_minion_jobs(const JobLookup *lookup, json_t **ret, Error *error)
{
    AUTO(json_t) *active = NULL;
    if (ask(lookup, "jobs.active", NULL, JSON_OBJECT, &active, error) < 0)
        return -1;

    *ret = json_array();
    JSON_EACH_MEMBER(jid, job, active)
        if (*jid_from(jid).text && strcmp(jid, jid_of(lookup)) > 0 &&
            !starts_with(json_text_at(job, "Function"), "saltutil."))
            json_array_append_new(*ret, json_string(jid));
    return 0;
}
