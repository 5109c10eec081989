#include "server/webhook.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>

#include "base/digest.h"
#include "base/log.h"
#include "base/text.h"
#include "base/unicode.h"
#include "controller/runtime/secret.h"
#include "controller/status/status.h"
#include "reconcilers/osm/family.h"

#define GITHUB_SIGNATURE "X-Hub-Signature-256"
#define BITBUCKET_SIGNATURE "X-Hub-Signature"
#define GITEA_SIGNATURE "X-Gitea-Signature"
#define GITLAB_TOKEN "X-Gitlab-Token"

/* Paths share these by hash, whether or not they name anything. */
#define BUCKETS 4096
#define DECOY_SECRET "lastop-no-such-webhook"

typedef struct {
    Manager *manager;
    /* Each is the time at which a bucket will have drained. Only the address's thread has them. */
    Usec all, by_path[BUCKETS];
} Webhook;

static bool take_turn(Usec *drained_at, int burst, int rate, Usec now)
{
    Usec cost = SECONDS / rate, then = MAX(*drained_at, now) + cost;
    if (then > now + burst * cost)
        return false;
    *drained_at = then;
    return true;
}

/* The path's own limit comes first, so that a flood at one path leaves the others their turn. */
static bool admit(void *data, const Request *request, Response *response)
{
    Webhook *webhook = data;
    Digest hash = digest_of(DIGEST_SHA256, request->path);
    hash.hex[8] = '\0';
    Usec *own = &webhook->by_path[strtoul(hash.hex, NULL, 16) % BUCKETS], now = clock_now();
    if (take_turn(own, WEBHOOK_PATH_BURST, WEBHOOK_PATH_RATE, now) &&
        take_turn(&webhook->all, WEBHOOK_BURST, WEBHOOK_RATE, now))
        return true;
    response_header(response, "Retry-After", "1");
    response_text(response, 429, "too many requests\n");
    return false;
}

/* The time taken tells nothing of either text, not even its length. */
static bool same_secret(const char *a, const char *b)
{
    Digest x = digest_of(DIGEST_SHA256, a), y = digest_of(DIGEST_SHA256, b);
    return CRYPTO_memcmp(x.hex, y.hex, strlen(x.hex)) == 0;
}

static char *sign(const Buf *body, const char *token)
{
    uint8_t mac[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    if (!HMAC(EVP_sha256(), token, (int)strlen(token), (const uint8_t *)buf_text(body), body->size,
              mac, &size))
        abort();
    AUTO(Buf) hex = buf_make(BUF_UNLIMITED);
    for (unsigned i = 0; i < size; i++)
        buf_printf(&hex, "%02x", mac[i]);
    return buf_steal(&hex);
}

static bool is_authentic(const Request *request, const char *token)
{
    AUTO(char) *signature = sign(&request->body, token);
    AUTO(char) *labelled = format("sha256=%s", signature);
    bool proven = same_secret(request_header(request, GITHUB_SIGNATURE), labelled) ||
                  same_secret(request_header(request, BITBUCKET_SIGNATURE), labelled) ||
                  same_secret(request_header(request, GITEA_SIGNATURE), signature) ||
                  same_secret(request_header(request, GITLAB_TOKEN), token);
    return proven && *token;
}

/* Gives "" for a repository that has no token or does not exist. A Secret is looked up even then,
 * so that neither the time taken nor an outage tells them apart. */
static int read_token(Manager *manager, Ref ref, char **ret, Error *error)
{
    AUTO(char) *key = ref_key(ref);
    AUTO(json_t) *repository = cache_get_json(manager_cache(manager, &OSM_REPOSITORY), key);
    const char *name = json_text_at(repository, "spec.webhook.secretRef.name");
    const char *namespace = *name ? namespace_of(repository) : manager->options.namespace;

    AUTO(json_t) *data = NULL;
    if (secret_read(manager->kube, namespace, text_or(name, DECOY_SECRET), &data, error) < 0 &&
        error->code != ERROR_NOT_FOUND)
        return -1;
    const json_t *token = *name ? json_object_get(data, "token") : NULL;
    *ret = text_trim(unicode_plain_text(json_text(token), json_string_length(token)));
    if (*name && !**ret)
        log_warn("a webhook's Secret is missing or has no token", "name", key, "secret", name);
    return 0;
}

static int request_sync(Manager *manager, Ref ref, Error *error)
{
    AUTO(json_t) *patch = json_object();
    AUTO(char) *request = format(OSM_PUSH_REQUEST "%s", time_text_micro(clock_wall()).text);
    set_annotation(patch, RECONCILE_AT_ANNOTATION, request);
    return kube_patch(manager->kube, ref, patch, NULL, error);
}

static int deliver(Manager *manager, const Request *request, Response *response, Error *error)
{
    Ref ref = {&OSM_REPOSITORY, request_parameter(request, "namespace"),
               request_parameter(request, "name")};
    AUTO(char) *token = NULL;
    if (!manager->ready)
        return fail(error, ERROR_FAILED, "not ready");
    if (read_token(manager, ref, &token, error) < 0)
        return -1;

    if (!is_authentic(request, token))
        response_text(response, 403, "no repository here takes this secret\n");
    else if (request_sync(manager, ref, error) < 0)
        return -1;
    else
        response_text(response, 202, "a sync is requested\n");
    return 0;
}

static void on_push(void *data, const Request *request, Response *response)
{
    Error error;
    if (deliver(((Webhook *)data)->manager, request, response, &error) < 0) {
        log_warn("cannot take a webhook", "error", error.message);
        response_text(response, 503, "try again later\n");
    }
}

int webhook_serve(Server *server, const char *address, Manager *manager, Error *error)
{
    static const Route routes[] = {{"POST", "/hooks/{namespace}/{name}", .work = on_push}, {0}};
    manager_watch(manager, &OSM_REPOSITORY);
    Site site = {routes, NEW(Webhook, manager), WEBHOOK_BODY_MAX, admit, .release = free};
    return server_serve(server, address, &site, error) < 0 ? -1 : 0;
}
