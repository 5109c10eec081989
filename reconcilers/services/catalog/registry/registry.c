#include "reconcilers/services/catalog/registry/registry.h"

#include <strings.h>

#include "base/digest.h"
#include "base/http/url.h"
#include "base/text.h"
#include "reconcilers/services/catalog/registry/login.h"

#define MANIFEST_TYPES                                                                             \
    "application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json, "        \
    "application/vnd.docker.distribution.manifest.list.v2+json, "                                  \
    "application/vnd.docker.distribution.manifest.v2+json"

#ifdef __aarch64__
#define OWN_ARCHITECTURE "arm64"
#else
#define OWN_ARCHITECTURE "amd64"
#endif

typedef struct {
    const RegistryAccess *access;
    const ImageName *name;
    char *base;          /* the repository's URL */
    char *login;         /* from the pull secret, or NULL */
    char *authorization; /* what the registry has asked for, or NULL */
    Error *error;
} Session;

static void session_done(Session *s)
{
    free(s->base);
    free(s->login);
    free(s->authorization);
}
DEFINE_AUTO_VALUE(Session, session_done)

static bool same_origin(const char *a, const char *b)
{
    Error ignored;
    AUTO(Url) first = {0};
    AUTO(Url) second = {0};
    return url_parse(a, &first, &ignored) == 0 && url_parse(b, &second, &ignored) == 0 &&
           streq(first.scheme, second.scheme) && streq(first.authority, second.authority);
}

static int ask(Session *s, const char *method, const char *url, const char *authorization,
               HttpReply *reply)
{
    if (!s->access->plain_http && strncasecmp(url, "https://", strlen("https://")) != 0)
        return fail(s->error, ERROR_FAILED, "%s points to an address without TLS",
                    s->name->registry);

    HttpRequest request = {
        .method = method,
        .url = url,
        .headers = (HttpHeader[]){{"Accept", MANIFEST_TYPES ", */*"},
                                  {"Authorization", authorization},
                                  {0}},
        .wanted_header = "Docker-Content-Digest",
        .peer = s->name->registry,
        .tls = {.ca = s->access->ca, .insecure = s->access->insecure},
        .max_reply = REGISTRY_REPLY_MAX,
    };
    int result = http_perform(s->access->http, &request, reply, s->error);

    /* A registry with its own CA may keep blobs in a store that has a public certificate. */
    if (result < 0 && s->error->code == ERROR_UNREACHABLE && !is_empty(request.tls.ca) &&
        !same_origin(url, s->base)) {
        request.tls.ca = NULL;
        *s->error = (Error){0};
        result = http_perform(s->access->http, &request, reply, s->error);
    }
    return result;
}

/* Only the error's code is shown: a reply may echo credentials or a signed URL. */
static int refusal(Session *s, const char *who, const HttpReply *reply)
{
    AUTO(json_t) *body = json_read(buf_text(&reply->body), reply->body.size, 0);
    const char *code = json_text_at(json_array_get(json_at(body, "errors"), 0), "code");
    if (reply->status == 401 || reply->status == 403)
        return fail(s->error, ERROR_DENIED, "%s refuses access (HTTP %d) %s", who, reply->status,
                    s->login                   ? "with the pull secret's credentials"
                    : s->access->docker_config ? "and the pull secret has no entry for this image"
                                               : "without a pull secret");
    if (reply->status == 404)
        return fail(s->error, ERROR_NOT_FOUND, "%s does not have it (HTTP 404)", who);
    if (code[strspn(code, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_")])
        code = "";
    return fail(s->error, ERROR_FAILED, "%s answered HTTP %d%s%.40s", who, reply->status,
                *code ? " " : "", code);
}

static int fetch_token(Session *s, const char *challenge)
{
    AUTO(char) *realm = login_challenge_parameter(challenge, "realm");
    AUTO(char) *service = login_challenge_parameter(challenge, "service");
    AUTO(char) *scope = format("repository:%s:pull", s->name->repository);
    AUTO(char) *safe_service = url_escape(service);
    AUTO(char) *safe_scope = url_escape(scope);
    AUTO(char) *url = format("%s%cscope=%s%s%s", realm, strchr(realm, '?') ? '&' : '?', safe_scope,
                             *service ? "&service=" : "", safe_service);
    AUTO(char) *who = format("the token service of %s", s->name->registry);

    AUTO(HttpReply) reply = {0};
    if (ask(s, "GET", url, s->login, &reply) < 0)
        return fail_within(s->error, "%s", who);
    if (!http_succeeded(&reply))
        return refusal(s, who, &reply);

    AUTO(json_t) *body = json_read(buf_text(&reply.body), reply.body.size, 0);
    const char *token = text_or(json_text_at(body, "token"), json_text_at(body, "access_token"));
    if (!*token)
        return fail(s->error, ERROR_FAILED, "%s gave no token", who);
    replace_string(&s->authorization, format("Bearer %s", token));
    return 0;
}

static int ask_with_login(Session *s, const char *method, const char *url, HttpReply *reply)
{
    if (ask(s, method, url, s->authorization, reply) < 0)
        return -1;
    if (reply->status != 401 || !reply->challenge)
        return 0;

    if (strncasecmp(reply->challenge, "Bearer ", strlen("Bearer ")) == 0) {
        if (fetch_token(s, reply->challenge) < 0)
            return -1;
    } else if (s->login) {
        replace_string(&s->authorization, xstrdup(s->login));
    }
    return s->authorization ? ask(s, method, url, s->authorization, reply) : 0;
}

/* Credentials go to the registry alone. A blob store gets none, and its challenges no answer. */
static int download(Session *s, const char *method, const char *first_url, HttpReply *reply)
{
    AUTO(char) *url = xstrdup(first_url);
    for (int redirects = 0; redirects <= REGISTRY_REDIRECTS_MAX; redirects++) {
        bool at_home = same_origin(url, s->base);
        if ((at_home ? ask_with_login(s, method, url, reply) : ask(s, method, url, NULL, reply)) <
            0)
            return -1;
        if (http_succeeded(reply))
            return 0;
        if (!reply->location)
            return refusal(s, at_home ? s->name->registry : "the registry's blob store", reply);
        replace_string(&url, TAKE(reply->location));
    }
    return fail(s->error, ERROR_FAILED, "%s redirects more than %d times", s->name->registry,
                REGISTRY_REDIRECTS_MAX);
}

/* `kind` is "manifests" or "blobs". */
static int fetch(Session *s, const char *kind, const char *reference, json_t **ret,
                 Digest *ret_digest)
{
    AUTO(char) *url = format("%s/%s/%s", s->base, kind, reference);
    AUTO(HttpReply) reply = {0};
    if (download(s, "GET", url, &reply) < 0)
        return -1;

    AUTO(Hasher) *hasher = hasher_new(DIGEST_SHA256);
    hasher_add(hasher, buf_text(&reply.body), reply.body.size);
    *ret_digest = hasher_finish(hasher);
    if (image_is_digest(reference) && !ends_with(reference, ret_digest->hex))
        return fail(s->error, ERROR_FAILED, "what %s sent for %s has another digest",
                    s->name->registry, reference);

    if (json_check_weight(reply.body.data, reply.body.size, JSON_TREE_MAX, s->error) < 0)
        return fail_within(s->error, "the reply of %s", s->name->registry);
    *ret = json_loadb(buf_text(&reply.body), reply.body.size, JSON_ALLOW_NUL, NULL);
    return *ret ? 0 : fail(s->error, ERROR_FAILED, "%s did not send JSON", s->name->registry);
}

static int digest_in(Session *s, const json_t *descriptor, const char **ret)
{
    *ret = json_text_at(descriptor, "digest");
    if (!image_is_digest(*ret))
        return fail(s->error, ERROR_INVALID, "its manifest lacks a SHA-256 digest");
    return 0;
}

/* Attestations, whose platform is "unknown", are passed over. */
static const json_t *choose_platform(const json_t *index)
{
    const json_t *chosen = NULL;
    JSON_EACH(entry, json_at(index, "manifests")) {
        if (!streq(text_or(json_text_at(entry, "platform.os"), "linux"), "linux"))
            continue;
        if (streq(json_text_at(entry, "platform.architecture"), OWN_ARCHITECTURE))
            return entry;
        chosen = chosen ?: entry;
    }
    return chosen;
}

/* Follows a manifest or an index to one image, and puts the digest of its `config` in `image`. */
static int find_config(Session *s, const json_t *document, int depth, json_t *image)
{
    const char *digest;
    if (json_at(document, "manifests")) {
        const json_t *entry = choose_platform(document);
        AUTO(json_t) *next = NULL;
        if (!entry || depth == REGISTRY_INDEX_DEPTH_MAX)
            return fail(s->error, ERROR_INVALID, "its index leads to no Linux image");
        if (digest_in(s, entry, &digest) < 0 ||
            fetch(s, "manifests", digest, &next, &(Digest){0}) < 0)
            return -1;
        return find_config(s, next, depth + 1, image);
    }

    if (json_int_at(document, "schemaVersion") == 1)
        return fail(s->error, ERROR_INVALID,
                    "it has a schema 1 manifest, which current runtimes refuse; push it again");
    if (digest_in(s, json_at(document, "config"), &digest) < 0)
        return -1;
    json_put_text(image, "config", digest);
    return 0;
}

/* Leaves `digest` in `image`, with either `config` or the `fault` that makes it unusable. */
static int read_manifest(Session *s, json_t *image)
{
    Digest hash;
    AUTO(json_t) *document = NULL;
    if (fetch(s, "manifests", s->name->reference, &document, &hash) < 0)
        return -1;
    AUTO(char) *digest = format("sha256:%s", hash.hex);
    if (streq(digest, json_text_at(image, "digest")))
        return 0;

    json_object_clear(image);
    if (find_config(s, document, 0, image) < 0) {
        if (s->error->code != ERROR_INVALID)
            return -1;
        json_put_text(image, "fault", s->error->message);
    }
    json_put_text(image, "digest", digest);
    return 0;
}

/* Returns 1 if the name still stands for `digest`. Where a registry does not take HEAD, or gives no
 * digest, that is not known, and it returns 0. */
static int is_unchanged(Session *s, const char *digest)
{
    if (image_is_digest(s->name->reference))
        return streq(s->name->reference, digest);

    AUTO(char) *url = format("%s/manifests/%s", s->base, s->name->reference);
    AUTO(HttpReply) reply = {0};
    if (download(s, "HEAD", url, &reply) == 0)
        return streq(text_or(reply.header, ""), digest);
    if (reply.status != 400 && reply.status != 405 && reply.status != 501)
        return -1;
    *s->error = (Error){0};
    return 0;
}

static int refresh(Session *s, json_t *image)
{
    int unchanged = json_at(image, "digest") ? is_unchanged(s, json_text_at(image, "digest")) : 0;
    if (unchanged < 0 || (!unchanged && read_manifest(s, image) < 0))
        return -1;
    if (json_at(image, "fault"))
        return fail(s->error, ERROR_INVALID, "%s", json_text_at(image, "fault"));
    if (json_at(image, "labels"))
        return 0;

    AUTO(json_t) *config = NULL;
    if (fetch(s, "blobs", json_text_at(image, "config"), &config, &(Digest){0}) < 0)
        return -1;
    json_t *labels = json_at(config, "config.Labels");
    json_put(image, "labels", json_is_object(labels) ? json_incref(labels) : json_object());
    return 0;
}

int registry_inspect(const RegistryAccess *access, const ImageName *name, json_t *image,
                     Error *error)
{
    const char *host = streq(name->registry, DOCKER_HUB) ? "registry-1.docker.io" : name->registry;
    AUTO(Session) s = {
        .access = access,
        .name = name,
        .base =
            format("%s://%s/v2/%s", access->plain_http ? "http" : "https", host, name->repository),
        .error = error,
    };
    if (login_for_image(access->docker_config, name, &s.login, error) < 0 || refresh(&s, image) < 0)
        return fail_within(error, "cannot read image %s", name->bare);
    return 0;
}
