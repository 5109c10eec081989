#include "watch/kube/kubeconfig.h"

#include <unistd.h>

#include "base/file.h"
#include "base/http/url.h"
#include "base/text.h"
#include "base/yaml/yaml.h"

#define SERVICE_ACCOUNT_DIR "/var/run/secrets/kubernetes.io/serviceaccount/"

void kubeconfig_done(KubeConfig *config)
{
    json_decref(config->cluster);
    json_decref(config->user);
    free(config->namespace);
    *config = (KubeConfig){0};
}

static void anchor_path(json_t *entry, const char *field, const char *file)
{
    if (!*json_text_at(entry, field))
        return;
    AUTO(char) *path = path_beside(file, json_text_at(entry, field));
    json_put_text(entry, field, path);
}

/* Copies an entry. A token, name or namespace that YAML took for a number is still text. */
static json_t *read_entry(const Yaml *yaml, json_t *source, const char *file)
{
    json_t *entry = json_is_object(source) ? json_deep_copy(source) : json_object();
    JSON_EACH_MEMBER(key, value, source)
        if (yaml_text(yaml, source, key) && !starts_with(key, "insecure-"))
            json_object_set_new(entry, key, json_string(yaml_text(yaml, source, key)));

    anchor_path(entry, "certificate-authority", file);
    anchor_path(entry, "client-certificate", file);
    anchor_path(entry, "client-key", file);
    anchor_path(entry, "tokenFile", file);
    if (strchr(json_text_at(entry, "exec.command"), '/'))
        anchor_path(entry, "exec.command", file);
    return entry;
}

/* The first file to define a name supplies that whole entry. */
static void merge_section(json_t *merged, const char *section, const Yaml *yaml, const json_t *root,
                          const char *file)
{
    AUTO(char) *plural = format("%ss", section);
    json_t *entries = json_object_get(merged, section);

    JSON_EACH(item, json_object_get(root, plural)) {
        const char *name = yaml_text(yaml, item, "name");
        if (name && !json_object_get(entries, name))
            json_object_set_new(entries, name, read_entry(yaml, json_at(item, section), file));
    }
}

static int merge_file(json_t *merged, const char *file, Error *error)
{
    AUTO(Buf) text = buf_make(YAML_SIZE_MAX);
    if (file_read(file, &text, error) < 0)
        return -1;

    AUTO(Yaml) *yaml = NULL;
    json_t *root = NULL;
    if (yaml_parse(text.data, text.size, YAML_KUBECTL, &yaml, error) < 0 ||
        (json_array_size(yaml->documents) > 0 && yaml_mapping(yaml, &root, error) < 0))
        return fail_within(error, "%s:%d", file, error->line);

    merge_section(merged, "cluster", yaml, root, file);
    merge_section(merged, "user", yaml, root, file);
    merge_section(merged, "context", yaml, root, file);
    if (!json_at(merged, "current"))
        json_put_text(merged, "current", yaml_text(yaml, root, "current-context"));
    return 0;
}

static int merge_list(json_t *merged, const char *list, Error *error)
{
    AUTO(char) *files = xstrdup(list);
    char *rest = NULL;
    bool found = false;
    for (char *file = strtok_r(files, ":", &rest); file; file = strtok_r(NULL, ":", &rest)) {
        if (merge_file(merged, file, error) == 0)
            found = true;
        else if (error->code != ERROR_NOT_FOUND)
            return -1;
    }
    if (!found)
        return fail(error, ERROR_NOT_FOUND, "no kubeconfig at %s; give one with --kubeconfig",
                    list);
    return 0;
}

static int find_entry(const json_t *merged, const char *section, const char *name, json_t **ret,
                      Error *error)
{
    *ret = json_object_get(json_object_get(merged, section), name);
    return *ret ? 0 : fail(error, ERROR_INVALID, "there is no %s named \"%s\"", section, name);
}

static int choose(const json_t *merged, const char *name, KubeConfig *ret, Error *error)
{
    json_t *context = NULL, *cluster = NULL, *user = NULL;
    if (!*name)
        return fail(error, ERROR_INVALID, "current-context is not set; give --context");
    if (find_entry(merged, "context", name, &context, error) < 0 ||
        find_entry(merged, "cluster", json_text_at(context, "cluster"), &cluster, error) < 0)
        return -1;
    if (*json_text_at(context, "user") &&
        find_entry(merged, "user", json_text_at(context, "user"), &user, error) < 0)
        return -1;

    if (!*json_text_at(cluster, "server"))
        return fail(error, ERROR_INVALID, "cluster \"%s\" has no server",
                    json_text_at(context, "cluster"));
    if (json_is_object(json_at(user, "auth-provider")))
        return fail(error, ERROR_INVALID,
                    "user \"%s\" has an auth-provider, which is not supported; use an exec plugin",
                    json_text_at(context, "user"));

    *ret = (KubeConfig){json_incref(cluster), user ? json_incref(user) : json_object(),
                        xstrdup(json_text_at(context, "namespace"))};
    return 0;
}

static int load_in_cluster(const char *host, KubeConfig *ret, Error *error)
{
    AUTO(Buf) namespace = buf_make(KIB);
    if (file_read(SERVICE_ACCOUNT_DIR "namespace", &namespace, error) < 0)
        return fail_within(error, "the pod's service account is not mounted");

    AUTO(char) *authority = url_join_host(host, text_or(getenv("KUBERNETES_SERVICE_PORT"), "443"));
    *ret = (KubeConfig){
        .cluster = json_pack("{ss+ ss}", "server", "https://", authority, "certificate-authority",
                             SERVICE_ACCOUNT_DIR "ca.crt"),
        .user = json_pack("{ss}", "tokenFile", SERVICE_ACCOUNT_DIR "token"),
        .namespace = text_trim(buf_steal(&namespace)),
        .in_cluster = true,
    };
    return 0;
}

static int load(const char *path, const char *context, bool pod_first, KubeConfig *ret,
                Error *error)
{
    const char *list = getenv("KUBECONFIG"), *host = getenv("KUBERNETES_SERVICE_HOST");
    AUTO(char) *home = format("%s/.kube/config", text_or(getenv("HOME"), ""));
    if (is_empty(path) && is_empty(list) && is_empty(context) && host && *host &&
        (pod_first || access(home, F_OK) < 0))
        return load_in_cluster(host, ret, error);

    const char *source = text_or(path, text_or(list, home));
    AUTO(json_t) *merged = json_pack("{s{} s{} s{}}", "cluster", "user", "context");
    if ((is_empty(path) ? merge_list : merge_file)(merged, source, error) < 0)
        return -1;
    if (choose(merged, text_or(context, json_text_at(merged, "current")), ret, error) < 0)
        return fail_within(error, "%s", source);
    return 0;
}

int kubeconfig_load(const char *path, const char *context, KubeConfig *ret, Error *error)
{
    return load(path, context, false, ret, error);
}

int kubeconfig_load_for_operator(const char *path, const char *context, KubeConfig *ret,
                                 Error *error)
{
    return load(path, context, true, ret, error);
}
