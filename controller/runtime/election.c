#include "controller/runtime/election.h"

#include <unistd.h>

#include "base/log.h"
#include "base/metrics.h"
#include "base/random.h"
#include "base/text.h"
#include "base/thread.h"
#include "controller/runtime/lease.h"

#define RENEW_INTERVAL (2 * SECONDS)
#define POLL_INTERVAL (1 * SECONDS)
/* One call that hangs leaves time for another. */
#define CALL_TIMEOUT (LEASE_RENEW_DEADLINE / 3)

static Metric leading = {METRIC_GAUGE, "leader_election_master_status",
                         "Whether this process holds the Lease."};

struct Election {
    ElectionOptions options;
    char *identity;
    Stop *stop;
    Thread *thread;

    Kube *kube;
    json_t *held; /* the Lease as we last wrote it */
    ObservedLease observed;
    Usec deadline; /* for the next renewal */
};

static int call(Kube *kube, const char *method, Ref ref, const json_t *body, json_t **ret,
                Error *error)
{
    KubeCall request = {method, ref, .body = body, .timeout = CALL_TIMEOUT};
    return kube_call_json(kube, &request, ret, error);
}

static Ref lease_ref(const Election *e)
{
    return (Ref){&LEASE, e->options.namespace, e->options.name};
}

/* Gives the Lease, or the draft of one if there is none. */
static int read_lease(Election *e, Kube *kube, json_t **ret, Error *error)
{
    if (call(kube, "GET", lease_ref(e), NULL, ret, error) == 0)
        return 0;
    if (error->code != ERROR_NOT_FOUND)
        return -1;
    *ret = object_make(lease_ref(e));
    return 0;
}

/* Returns 1 if we hold the Lease now, and 0 if another does. */
static int try_to_hold(Election *e, Error *error)
{
    AUTO(json_t) *lease = TAKE(e->held);
    if (!lease && read_lease(e, e->kube, &lease, error) < 0)
        return -1;

    /* If the Lease was deleted, its holder may not have noticed yet. */
    bool exists = *uid_of(lease);
    AUTO(json_t) *last_seen = json_pack("{sO*}", "spec", e->observed.spec);
    Usec start = clock_now();
    if (!lease_is_available(exists ? lease : last_seen, e->identity, &e->observed, start))
        return 0;

    Ref collection = {&LEASE, e->options.namespace};
    lease_hold(lease, e->identity, clock_wall());
    if (call(e->kube, exists ? "PUT" : "POST", exists ? lease_ref(e) : collection, lease, &e->held,
             error) < 0)
        return -1;

    (void)lease_is_available(e->held, e->identity, &e->observed, start);
    e->deadline = start + LEASE_RENEW_DEADLINE;
    http_set_fence(e->options.fenced, e->deadline);
    return 1;
}

static int attempt(Election *e)
{
    Error error = {0};
    int result = try_to_hold(e, &error);
    bool raced = error.code == ERROR_CONFLICT || error.code == ERROR_EXISTS;
    if (result < 0 && !raced && error.code != ERROR_CANCELLED)
        log_warn("cannot take or renew the Lease", "lease", e->options.name, "error",
                 error.message);
    return result;
}

static bool acquire(Election *e)
{
    while (attempt(e) <= 0)
        if (!stop_sleep(e->stop, random_jitter(POLL_INTERVAL, 20)))
            return false;
    return true;
}

/* Returns false if the Lease was lost, and true if we were asked to stop. */
static bool keep_renewing(Election *e)
{
    for (int result = 1; result != 0;) {
        if (!stop_sleep(e->stop, result > 0 ? RENEW_INTERVAL : POLL_INTERVAL / 2))
            return true;
        if (clock_now() >= e->deadline)
            return false;
        result = attempt(e);
    }
    return false;
}

/* It needs a new client, since the election's own has been stopped. */
static void release(Election *e)
{
    AUTO(Http) *http = http_new(NULL);
    AUTO(Kube) *kube = kube_new(http, e->options.credentials);
    AUTO(json_t) *lease = NULL;
    Error error;

    int result = read_lease(e, kube, &lease, &error);
    if (result == 0 && streq(json_text_at(lease, "spec.holderIdentity"), e->identity)) {
        lease_release(lease);
        result = call(kube, "PUT", lease_ref(e), lease, NULL, &error);
    }
    if (result < 0)
        log_warn("cannot release the Lease", "lease", e->options.name, "error", error.message);
}

static void election_run(void *data)
{
    Election *e = data;
    AUTO(Http) *http = http_new(e->stop);
    AUTO(Kube) *kube = kube_new(http, e->options.credentials);
    e->kube = kube;
    AUTO(char) *labels = format("name=\"%s\"", e->options.name);

    metric_set(&leading, labels, 0);
    log_info("waiting for the Lease", "lease", e->options.name, "identity", e->identity);
    if (!acquire(e))
        return;

    metric_set(&leading, labels, 1);
    log_info("holding the Lease", "lease", e->options.name);
    e->options.on_won(e->options.data);

    if (keep_renewing(e)) {
        release(e);
    } else {
        http_set_fence(e->options.fenced, 0);
        e->options.on_lost(e->options.data);
    }
    metric_set(&leading, labels, 0);
}

Election *election_start(const ElectionOptions *options)
{
    char host[256] = "";
    (void)gethostname(host, sizeof host - 1);
    Election *election =
        NEW(Election, *options, format("%s_%s", host, random_uuid().text), stop_new());
    election->thread = thread_start("election", election_run, election);
    return election;
}

void election_free(Election *election)
{
    if (!election)
        return;
    stop_request(election->stop);
    thread_join(election->thread);
    stop_free(election->stop);
    observed_lease_done(&election->observed);
    json_decref(election->held);
    free(election->identity);
    free(election);
}
