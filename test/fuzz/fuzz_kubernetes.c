/* What the API server sends, and the small languages within its objects. */

#include <sys/mman.h>
#include <unistd.h>

#include "base/base64.h"
#include "base/file.h"
#include "base/http/url.h"
#include "base/redact.h"
#include "controller/operation/operation.h"
#include "controller/runtime/names.h"
#include "reconcilers/services/binding/projection.h"
#include "reconcilers/services/catalog/selector.h"
#include "reconcilers/services/drivers/bundle/pod_report.h"
#include "test/fuzz/fuzz.h"
#include "watch/kube/kubeconfig.h"
#include "watch/kube/reflector.h"
#include "watch/source/git_url.h"

/* The tree that the scanner finds in JSON text. */
static json_t *scanned(Span text)
{
    const size_t flags = JSON_DECODE_ANY | JSON_ALLOW_NUL;
    Span key, value;
    if (*text.data == '{') {
        json_t *object = json_object();
        while (scan_next(&text, &key, &value)) {
            AUTO(json_t) *name = json_loadb(key.data - 1, key.size + 2, flags, NULL);
            json_object_set_new(object, json_text(name), scanned(value));
        }
        return object;
    }
    if (*text.data == '[') {
        json_t *array = json_array();
        while (scan_next_item(&text, &value))
            json_array_append_new(array, scanned(value));
        return array;
    }

    json_t *scalar = json_loadb(text.data, text.size, flags, NULL);
    AUTO(char) *string = scan_string(text);
    require(streq(string, json_text(scalar)) && scan_int(text) == json_integer_value(scalar));
    return scalar;
}

static void scan_anything(Span text, int depth)
{
    free(scan_string(text));
    (void)scan_int(text);
    Span rest = text, key, value;
    while (depth > 0 && scan_next(&rest, &key, &value))
        scan_anything(value, depth - 1);
    for (rest = text; depth > 0 && scan_next_item(&rest, &value);)
        scan_anything(value, depth - 1);
}

static void fuzz_json(const Part *parts)
{
    Span text = parts[0].bytes;
    AUTO(json_t) *json = NULL;
    scan_anything(text, 8);
    (void)scan_path(text, parts[1].text);
    if (!ACCEPTS(json_parse(text.data, text.size, &json, &error)) || !strchr("{[", *text.data))
        return;

    AUTO(json_t) *found = scanned(text);
    AUTO(char) *word = json_print_word(json);
    AUTO(json_t) *again = json_loads(word, JSON_ALLOW_NUL, NULL);
    require(json_equal(found, json));
    require(json_equal(again, json) && !strpbrk(word, " *?\t\n"));
}

static void fuzz_object(const Part *parts)
{
    Packer packer = {{&BY_OWNER, &BY_NAMESPACE}};
    AUTO(Object) *first = object_pack(&packer, parts[0].bytes);
    AUTO(char) *text = json_print(parts[1].json);
    AUTO(Object) *second = object_pack(&packer, span_of(text));
    packer_done(&packer);
    if (first)
        free(object_text(first));
    if (!second)
        return;

    AUTO(json_t) *expected = json_deep_copy(parts[1].json);
    AUTO(json_t) *unpacked = NULL;
    json_put(expected, "metadata.managedFields", NULL);
    json_object_del(json_at(expected, "metadata.annotations"),
                    "kubectl.kubernetes.io/last-applied-configuration");
    require(ACCEPTS(object_parse(second, &unpacked, &error)) && json_equal(unpacked, expected));
    require(streq(object_uid(second), uid_of(expected)));
}

static void note_change(void *data, const Change *change)
{
    AUTO(char) *text = change->after ? object_text(change->after) : NULL;
    buf_printf(data, "%s %s\n", object_key(change->after ?: change->before), text_or(text, "gone"));
}

/* Writes down each request, and each change to the cache. */
static void reflect(const Part *replies, bool in_pieces, Buf *story)
{
    AUTO(Cache) *cache = cache_new();
    AUTO(Reflector) reflector = {0};
    cache_add_index(cache, &BY_NAMESPACE);
    cache_listen(cache, note_change, story);
    reflector_init(&reflector, cache, NULL);

    for (size_t i = 0; i < PARTS_MAX && replies[i].bytes.size > 0; i++) {
        AUTO(char) *query = reflector_begin(&reflector, 60);
        Span rest = replies[i].bytes, piece;
        while (in_pieces && next_piece(&rest, &piece))
            reflector_feed(&reflector, piece.data, piece.size);
        reflector_feed(&reflector, rest.data, rest.size);
        bool accepted = ACCEPTS(reflector_end(&reflector, 0, &error));
        buf_printf(story, "%s %d\n", query, accepted);
    }
}

/* Each part is the reply to the next list or watch. */
static void fuzz_informer(const Part *parts)
{
    AUTO(Buf) whole = buf_make(BUF_UNLIMITED);
    AUTO(Buf) pieces = buf_make(BUF_UNLIMITED);
    reflect(parts, false, &whole);
    reflect(parts, true, &pieces);
    require(same_bytes(&whole, &pieces));
}

/* A file, and the name of a context. */
static void fuzz_kubeconfig(const Part *parts)
{
    AUTO(Fd) fd = memfd_create("kubeconfig", MFD_CLOEXEC);
    AUTO(char) *path = format("/proc/self/fd/%d", fd);
    AUTO(KubeConfig) config = {0};
    require(write(fd, parts[0].bytes.data, parts[0].bytes.size) >= 0);
    if (ACCEPTS(kubeconfig_load(path, parts[1].text, &config, &error)))
        require(*json_text_at(config.cluster, "server") && json_is_object(config.user));
}

static void require_fetchable(const GitUrl *url)
{
    require(*url->text != '-' && *url->path != '-' && !strpbrk(url->text, " \t\r\n"));
    require(!strchr(url->origin, '@') && ends_with(url->text, url->path));
}

/* An address, a NO_PROXY list, and a submodule's address. */
static void fuzz_url(const Part *parts)
{
    AUTO(Url) url = {0};
    if (ACCEPTS(url_parse(parts[0].text, &url, &error)))
        (void)url_is_listed(&url, parts[1].text);
    AUTO(char) *escaped = url_escape(parts[0].text);
    require(!strpbrk(escaped, "/?#&= ") && !streq(escaped, ".."));

    AUTO(GitUrl) git = {0};
    AUTO(GitUrl) submodule = {0};
    if (!ACCEPTS(git_url_parse(parts[0].text, &git, &error)))
        return;
    require_fetchable(&git);
    if (!ACCEPTS(git_url_resolve(&git, parts[2].text, &submodule, &error)))
        return;
    require_fetchable(&submodule);
    require(*parts[2].text != '.' || streq(submodule.origin, git.origin));
}

static void fuzz_time(const Part *parts)
{
    Usec value = 0, again = 0;
    if (duration_parse(parts[0].text, &value)) {
        require(value >= 0 && duration_parse(duration_text(value).text, &again));
        require(again == value - value % MILLISECONDS);
    }
    if (time_parse(parts[0].text, &value) && value >= 0 && value < 200000000000 * SECONDS)
        require(time_parse(time_text_micro(value).text, &again) && again == value);
}

/* Some text, and a tree of secrets. */
static void fuzz_text(const Part *parts)
{
    const char *text = parts[0].text;
    size_t size = 0, max = 8 + parts[0].bytes.size % 64;
    free(base64_decode(text, NULL));
    AUTO(char) *encoded = base64_encode(parts[0].bytes.data, parts[0].bytes.size);
    AUTO(char) *decoded = base64_decode(encoded, &size);
    require(decoded && size == parts[0].bytes.size && !memcmp(decoded, parts[0].bytes.data, size));

    AUTO(json_t) *clean = json_clean_string(text, max);
    AUTO(char) *name = name_generate("parent", text);
    require(clean && json_string_length(clean) <= max && strlen(name) <= DNS_LABEL_MAX);
    require(progress_in(text) >= NO_PROGRESS && progress_in(text) <= 100);

    AUTO(json_t) *secrets = json_array();
    secrets_add(secrets, parts[1].json);
    AUTO(char) *masked = redact(text, secrets);
    JSON_EACH(secret, secrets)
        require(strchr(json_text(secret), '*') || !strstr(masked, json_text(secret)));
}

/* A selector, and an object. */
static void fuzz_selector(const Part *parts)
{
    AUTO(json_t) *selector = NULL;
    if (ACCEPTS(selector_parse(parts[0].text, &selector, &error)))
        (void)selector_matches(selector, parts[1].json);
    (void)selector_matches(parts[0].json, parts[1].json);
}

static void fuzz_pod(const Part *parts)
{
    const Usec wall = 1767225600 * SECONDS; /* 2026-01-01 */
    AUTO(PodReport) report =
        pod_report(parts[0].json, "provision", (PodLimits){5 * MINUTES, HOURS}, wall);
    require(*report.reason && (report.state != POD_FAILED || *report.detail));
    require(report.state != POD_SUCCEEDED || !pod_is_active(parts[0].json));
    free(pod_pinned_image(parts[0].json));
    (void)operation_in(json_at(parts[0].json, "status"));
}

/* A workload, and a binding's `workload`. */
static void fuzz_workload(const Part *parts)
{
    AUTO(json_t) *workload = object_or_empty(&parts[0]);
    Projection projection = {"db",
                             "db-creds",
                             "1",
                             "db",
                             json_at(parts[1].json, "containers"),
                             json_at(parts[1].json, "env")};
    (void)workload_has_rolled(workload);
    (void)ACCEPTS(projection_apply(workload, &projection, &error));
    projection_remove(workload, "db");
}

const Parser PARSERS[] = {
    {"json", fuzz_json},
    {"object", fuzz_object},
    {"informer", fuzz_informer},
    {"kubeconfig", fuzz_kubeconfig},
    {"url", fuzz_url},
    {"time", fuzz_time},
    {"text", fuzz_text},
    {"selector", fuzz_selector},
    {"pod", fuzz_pod},
    {"workload", fuzz_workload},
    {0},
};
