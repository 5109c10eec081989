#include "reconcilers/osm/fetcher.h"

#include <inttypes.h>

#include "base/digest.h"
#include "base/hash.h"
#include "base/http/throttle.h"
#include "base/http/url.h"
#include "base/text.h"
#include "base/thread.h"
#include "controller/runtime/secret.h"
#include "watch/source/artifact.h"
#include "watch/source/git.h"

#define DEFAULT_TIMEOUT (60 * SECONDS)
#define TIMEOUT_MAX (30 * MINUTES)
/* A revision that was refused is not downloaded again for this long, unless someone asks. */
#define REFUSAL_LIFETIME (10 * MINUTES)

#define UNAVAILABLE "SourceUnavailable"

static const Resource FLUX_REPOSITORY = {"source.toolkit.fluxcd.io/v1", "GitRepository",
                                         "gitrepositories", .metadata_only = true,
                                         .optional = true};

/* What is remembered of one OsmRepository. Only the run that holds its key touches it. */
typedef struct {
    char *key;
    char *epoch; /* the generation and request that the rest is valid for */

    Usec asked_at; /* when git last answered, or 0 */
    bool unread;   /* no sync has followed that answer yet */

    Digest identity; /* of the latest download, which gave either files or a refusal */
    char *directory, *revision;
    char *refusal;
    const char *refusal_reason;
    Usec refused_at;
    UT_hash_handle hh;
} SourceState;

struct Fetcher {
    Snapshots *snapshots;

    Mutex mutex;
    SourceState *states;
    Controller *controller;
    Cache *flux_cache;
    Informer *flux_informer;
};

/* One refresh under way. */
typedef struct {
    Fetcher *fetcher;
    Reconcile *r;
    SourceState *known;
    const char *reason; /* of a failure */
} Refresh;

static void state_free(SourceState *known)
{
    free(known->key);
    free(known->epoch);
    free(known->directory);
    free(known->revision);
    free(known->refusal);
    free(known);
}

Fetcher *fetcher_new(void)
{
    return NEW(Fetcher, snapshots_new(text_or(getenv("TMPDIR"), "/tmp"), FETCHER_CACHE_MAX),
               .mutex = MUTEX_INIT);
}

void fetcher_free(Fetcher *fetcher)
{
    HASH_FREE_ALL(fetcher->states, state_free);
    informer_free(fetcher->flux_informer);
    cache_free(fetcher->flux_cache);
    snapshots_free(fetcher->snapshots);
    free(fetcher);
}

static SourceState *state_of(Fetcher *fetcher, const char *key)
{
    LOCKED(&fetcher->mutex);
    SourceState *known = NULL;
    HASH_FIND_STR(fetcher->states, key, known);
    if (!known) {
        known = NEW(SourceState, xstrdup(key), xstrdup(""));
        HASH_ADD_STR(fetcher->states, key, known);
    }
    return known;
}

void fetcher_forget(Fetcher *fetcher, const char *key)
{
    snapshots_drop(fetcher->snapshots, key);
    SourceState *known = state_of(fetcher, key);
    LOCKED(&fetcher->mutex);
    HASH_DEL(fetcher->states, known);
    state_free(known);
}

FetchedFiles fetcher_files(Fetcher *fetcher, const char *key)
{
    SourceState *known = state_of(fetcher, key);
    known->unread = false;
    return (FetchedFiles){known->directory, known->revision};
}

bool fetcher_is_intact(Fetcher *fetcher, const char *key)
{
    return snapshots_check(fetcher->snapshots, key);
}

/* Whether this was downloaded already, and its files or its refusal are still kept. */
static bool is_known(const Refresh *f, Digest identity)
{
    const SourceState *known = f->known;
    if (!streq(known->identity.hex, identity.hex))
        return false;
    return known->refusal ? clock_now() < known->refused_at + REFUSAL_LIFETIME
                          : fetcher_is_intact(f->fetcher, known->key);
}

static int repeat_refusal(Refresh *f)
{
    if (!f->known->refusal)
        return 0;
    f->reason = f->known->refusal_reason;
    return fail(&f->r->error, ERROR_INVALID, "%s", f->known->refusal);
}

/* The last revision goes first: it will not be read again, and the disk may need the room. */
static int begin_download(Refresh *f, Digest identity, SnapshotDraft *draft)
{
    f->known->identity = identity;
    replace_string(&f->known->refusal, NULL);
    snapshots_drop(f->fetcher->snapshots, f->known->key);
    return snapshots_draft(f->fetcher->snapshots, draft, &f->r->error);
}

static int download_failed(Refresh *f)
{
    if (f->r->error.code == ERROR_INVALID) {
        f->known->refusal = xstrdup(f->r->error.message);
        f->known->refusal_reason = f->reason;
        f->known->refused_at = clock_now();
    }
    return -1;
}

static int keep_download(Refresh *f, SnapshotDraft *draft, const char *revision)
{
    replace_string(&f->known->directory, xstrdup(draft->files));
    replace_string(&f->known->revision, xstrdup(revision));
    return snapshots_keep(f->fetcher->snapshots, f->known->key, draft, &f->r->error);
}

/* Gives the peer's slot up at once, so that a slow OSM never holds one of a source's server. */
static FetchState leave_peer(Reconcile *r, int result)
{
    reconcile_release_peer(r, result < 0);
    return result < 0 ? FETCH_FAILED : FETCH_READY;
}

/* Leaves `ret` alone if the spec names no Secret at `path`. */
static int read_secret(Reconcile *r, const char *path, json_t **ret)
{
    const char *name = json_text_at(r->spec, path);
    if (!*name || secret_read(r->kube, r->namespace, name, ret, &r->error) == 0)
        return 0;
    r->error.code = r->error.code == ERROR_NOT_FOUND ? ERROR_DENIED : ERROR_FAILED;
    return -1;
}

static void hash_secret(Hasher *hasher, const json_t *data)
{
    JSON_EACH_MEMBER(key, value, data) {
        AUTO(char) *head = format("%s %zu ", key, json_string_length(value));
        hasher_add(hasher, head, strlen(head));
        hasher_add(hasher, json_text(value), json_string_length(value));
    }
}

/* Files that were fetched with other credentials, or trusted on other keys, are not the same. */
static Digest git_identity(const Reconcile *r, const GitSource *source, const GitHash *wanted)
{
    AUTO(Hasher) *hasher = hasher_new(DIGEST_SHA256);
    AUTO(char) *text =
        format("%s %s %s %d %d %zu", uid_of(r->object), source->url->text, wanted->text,
               source->submodules, source->signers != NULL, json_object_size(source->signers));
    hasher_add(hasher, text, strlen(text) + 1);
    hash_secret(hasher, source->signers);
    hash_secret(hasher, source->credentials);
    return hasher_finish(hasher);
}

static int download_git(Refresh *f, const GitSource *source)
{
    Error *error = &f->r->error;
    GitHash wanted;
    if (git_look_up(source, &wanted, error) < 0)
        return -1;
    Digest identity = git_identity(f->r, source, &wanted);
    if (is_known(f, identity))
        return repeat_refusal(f);

    AUTO(SnapshotDraft) draft = {0};
    GitResult result;
    if (begin_download(f, identity, &draft) < 0)
        return -1;
    if (git_fetch(source, &wanted, &draft, &result, error) == 0)
        return keep_download(f, &draft, result.commit.text);
    if (result.untrusted) {
        f->reason = "SourceNotVerified";
        error->code = ERROR_INVALID;
    }
    return download_failed(f);
}

static int ask_git(Refresh *f, const json_t *git, const GitUrl *url)
{
    AUTO(json_t) *credentials = NULL;
    AUTO(json_t) *signers = NULL;
    if (read_secret(f->r, "source.git.secretRef.name", &credentials) < 0 ||
        read_secret(f->r, "source.git.verify.secretRef.name", &signers) < 0)
        return -1;

    Usec timeout = DEFAULT_TIMEOUT;
    (void)duration_parse(json_text_at(git, "timeout"), &timeout);
    GitSource source = {
        .url = url,
        .branch = json_text_at(git, "ref.branch"),
        .tag = json_text_at(git, "ref.tag"),
        .commit = json_text_at(git, "ref.commit"),
        .submodules = json_bool_at(git, "recurseSubmodules"),
        .credentials = credentials,
        .signers = signers,
        .deadline = clock_now() + MIN(timeout, TIMEOUT_MAX),
        .stop = http_stop(f->r->http),
    };
    if (download_git(f, &source) < 0)
        return -1;
    f->known->asked_at = clock_now();
    f->known->unread = true;
    return 0;
}

/* git's answer stays valid until a sync has used it, since claiming git's server again would give
 * up the reconciler's place in the queue for OSM. */
static bool answer_is_valid(const Refresh *f, Usec interval)
{
    const SourceState *known = f->known;
    return known->asked_at && (known->unread || clock_now() < known->asked_at + interval) &&
           fetcher_is_intact(f->fetcher, known->key);
}

static FetchState refresh_git(Refresh *f, const json_t *git, Usec interval)
{
    Reconcile *r = f->r;
    if (answer_is_valid(f, interval))
        return FETCH_READY;
    f->known->asked_at = 0;

    AUTO(GitUrl) url = {0};
    if (git_url_parse(json_text_at(git, "url"), &url, &r->error) < 0)
        return FETCH_FAILED;
    /* Submodules may be anywhere, and a hung one must not use up the slots of this server. */
    bool apart = json_bool_at(git, "recurseSubmodules") && !throttle_of(url.origin).until;
    if (!reconcile_claim_peer(r, apart ? url.text : url.origin))
        return FETCH_QUEUED;
    return leave_peer(r, ask_git(f, git, &url));
}

static void on_flux_change(void *data, const Change *change)
{
    const Fetcher *fetcher = data;
    controller_on_change(fetcher->controller, &FLUX_REPOSITORY, fetcher->flux_cache, change);
}

/* The watch only wakes reconcilers, and starts with the first of them, so a cluster without Flux
 * sources pays nothing. It keeps trying while the kind is not installed. */
static void follow_flux(Fetcher *fetcher, Reconcile *r, Ref ref)
{
    AUTO(char) *key = ref_key(ref);
    controller_wait_for(r->controller, r->key, &FLUX_REPOSITORY, NULL, key);

    LOCKED(&fetcher->mutex);
    if (fetcher->flux_informer)
        return;
    fetcher->controller = r->controller;
    fetcher->flux_cache = cache_new();
    cache_listen(fetcher->flux_cache, on_flux_change, fetcher);
    fetcher->flux_informer = informer_start(r->kube, (Ref){&FLUX_REPOSITORY}, fetcher->flux_cache);
}

static int download_artifact(Refresh *f, const json_t *artifact, Digest identity)
{
    AUTO(SnapshotDraft) draft = {0};
    const char *digest = json_text_at(artifact, "digest");
    if (begin_download(f, identity, &draft) < 0)
        return -1;
    if (artifact_fetch(f->r->http, json_text_at(artifact, "url"), digest, &draft, &f->r->error) < 0)
        return download_failed(f);
    return keep_download(f, &draft, digest);
}

static FetchState refresh_artifact(Refresh *f, const json_t *artifact)
{
    Reconcile *r = f->r;
    AUTO(char) *text = format("%s %s", uid_of(r->object), json_text_at(artifact, "digest"));
    Digest identity = digest_of(DIGEST_SHA256, text);
    if (is_known(f, identity))
        return repeat_refusal(f) < 0 ? FETCH_FAILED : FETCH_READY;

    AUTO(Url) url = {0};
    if (url_parse(json_text_at(artifact, "url"), &url, &r->error) < 0)
        return FETCH_FAILED;
    if (!reconcile_claim_peer(r, url.authority))
        return FETCH_QUEUED;
    return leave_peer(r, download_artifact(f, artifact, identity));
}

static FetchState await_artifact(Refresh *f, const char *name, const json_t *flux)
{
    const char *why =
        json_text_at(json_find(json_at(flux, "status.conditions"), "type", "Ready"), "message");
    if (flux)
        error_set(&f->r->error, ERROR_NOT_FOUND, "GitRepository %s has no artifact yet%s%s", name,
                  *why ? ": " : "", why);
    else
        error_set(&f->r->error, ERROR_NOT_FOUND,
                  "GitRepository %s does not exist, or Flux is not installed", name);
    f->reason = "WaitingForArtifact";
    return FETCH_WAITING;
}

static FetchState refresh_flux(Refresh *f, const char *name)
{
    Reconcile *r = f->r;
    Ref ref = {&FLUX_REPOSITORY, r->namespace, name};
    follow_flux(f->fetcher, r, ref);

    AUTO(json_t) *flux = NULL;
    if (kube_find(r->kube, ref, &flux, &r->error) < 0)
        return FETCH_FAILED;
    const json_t *artifact = json_at(flux, "status.artifact");
    if (!artifact)
        return await_artifact(f, name, flux);

    /* Flux can give the same files a new revision. */
    const char *revision = json_text_at(artifact, "revision");
    FetchState state = refresh_artifact(f, artifact);
    if (state == FETCH_FAILED)
        error_prefix(&r->error, "GitRepository %s", name);
    if (state == FETCH_READY && *revision)
        replace_string(&f->known->revision, text_clean(revision, TIMELINE_ENTRY_MAX));
    return state;
}

static void note_epoch(SourceState *known, const Reconcile *r)
{
    AUTO(char) *epoch = format("%s %" PRId64 " %s", uid_of(r->object),
                               json_int_at(r->object, "metadata.generation"),
                               annotation_of(r->object, RECONCILE_AT_ANNOTATION));
    if (streq(epoch, known->epoch))
        return;
    replace_string(&known->epoch, TAKE(epoch));
    replace_string(&known->refusal, NULL);
    known->asked_at = 0;
}

Fetched fetcher_refresh(Fetcher *fetcher, Reconcile *r, Usec interval)
{
    const json_t *git = json_at(r->spec, "source.git");
    const char *flux = json_text_at(r->spec, "source.flux.name");
    if (!git && !*flux) {
        fetcher_forget(fetcher, r->key);
        return (Fetched){FETCH_READY, .next = interval};
    }

    Refresh f = {fetcher, r, state_of(fetcher, r->key), UNAVAILABLE};
    note_epoch(f.known, r);
    FetchState state = git ? refresh_git(&f, git, interval) : refresh_flux(&f, flux);
    if (state == FETCH_READY && git)
        return (Fetched){state, .next = f.known->asked_at + interval - clock_now()};
    if (state != FETCH_FAILED || r->error.code != ERROR_DENIED)
        return (Fetched){state, f.reason, interval};

    /* Quick retries with a wrong password would get the account locked. */
    r->error.code = ERROR_INVALID;
    return (Fetched){state, "SourceAccessDenied", MIN(interval, SECRET_INTERVAL)};
}
