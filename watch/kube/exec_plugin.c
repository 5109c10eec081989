#include "watch/kube/exec_plugin.h"

#include <unistd.h>

#include "base/base64.h"
#include "base/process.h"
#include "base/text.h"

#define PLUGIN_TIMEOUT (2 * MINUTES)

static char *request_for(const json_t *exec, const json_t *cluster, const char *ca)
{
    AUTO(json_t) *request =
        json_pack("{ss ss s{sb}}", "apiVersion", json_text_at(exec, "apiVersion"), "kind",
                  "ExecCredential", "spec", "interactive", false);
    if (json_bool_at(exec, "provideClusterInfo")) {
        static const char *const told[] = {"server", "tls-server-name", "proxy-url",
                                           "insecure-skip-tls-verify"};
        json_t *info = json_object();
        for (size_t i = 0; i < COUNT(told); i++)
            json_put(info, told[i], json_deep_copy(json_at(cluster, told[i])));

        AUTO(char) *encoded = base64_encode(ca, strlen(ca));
        json_put_text(info, "certificate-authority-data", encoded);
        const json_t *extension =
            json_find(json_at(cluster, "extensions"), "name", "client.authentication.k8s.io/exec");
        json_put(info, "config", json_deep_copy(json_at(extension, "extension")));
        json_put(request, "spec.cluster", info);
    }
    return json_print(request);
}

/* Ours, with the plugin's own variables in place of those of the same name. */
static json_t *environment_for(const json_t *exec, const char *request)
{
    json_t *variables = json_pack("[s+]", "KUBERNETES_EXEC_INFO=", request);
    JSON_EACH(variable, json_at(exec, "env"))
        json_array_append_new(variables, json_sprintf("%s=%s", json_text_at(variable, "name"),
                                                      json_text_at(variable, "value")));

    for (char **entry = environ; *entry; entry++) {
        AUTO(char) *name = xstrndup(*entry, strcspn(*entry, "="));
        if (!streq(name, "KUBERNETES_EXEC_INFO") && !json_find(json_at(exec, "env"), "name", name))
            json_array_append_new(variables, json_string_nocheck(*entry));
    }
    return variables;
}

/* A NULL-terminated array that borrows its strings. */
static const char **vector_of(const json_t *strings)
{
    const char **vector = xcalloc(json_array_size(strings) + 1, sizeof *vector);
    for (size_t i = 0; i < json_array_size(strings); i++)
        vector[i] = json_text(json_array_get(strings, i));
    return vector;
}

static int run(const json_t *exec, const char *request, const Stop *stop, Buf *output, Error *error)
{
    AUTO(json_t) *environment = environment_for(exec, request);
    AUTO(json_t) *arguments = json_pack("[s]", json_text_at(exec, "command"));
    json_array_extend(arguments, json_at(exec, "args"));

    /* A plugin may tell a person where to sign in, and wait for that. */
    bool attended = isatty(STDERR_FILENO);
    const char **argv = vector_of(arguments), **env = vector_of(environment);
    int result = process_run(&(Process){argv, env, PLUGIN_TIMEOUT, stop, attended}, output, error);
    free(argv);
    free(env);

    const char *hint = json_text_at(exec, "installHint");
    if (result < 0 && error->code == ERROR_NOT_FOUND && *hint)
        return fail(error, ERROR_FAILED, "it is not installed. %s", hint);
    return result;
}

static int check_reply(const json_t *exec, const json_t *reply, Error *error)
{
    const char *version = json_text_at(exec, "apiVersion");
    bool has_certificate = *json_text_at(reply, "status.clientCertificateData") &&
                           *json_text_at(reply, "status.clientKeyData");

    if (!streq(json_text_at(reply, "apiVersion"), version))
        return fail(error, ERROR_FAILED, "its reply is not an ExecCredential of %s", version);
    if (!*json_text_at(reply, "status.token") && !has_certificate)
        return fail(error, ERROR_FAILED, "it gave neither a token nor a certificate and key");
    return 0;
}

int exec_plugin_run(const json_t *exec, const json_t *cluster, const char *ca, const Stop *stop,
                    json_t **ret, Error *error)
{
    const char *command = json_text_at(exec, "command");
    if (streq(json_text_at(exec, "interactiveMode"), "Always"))
        return fail(error, ERROR_DENIED, "credential plugin %s needs a terminal", command);

    AUTO(char) *request = request_for(exec, cluster, ca);
    AUTO(Buf) output = buf_make(MIB);
    AUTO(json_t) *reply = NULL;
    if (run(exec, request, stop, &output, error) < 0 ||
        json_parse(output.data, output.size, &reply, error) < 0 ||
        check_reply(exec, reply, error) < 0) {
        /* Not to be taken for the API server's verdict on the object that was asked for. */
        if (error->code != ERROR_CANCELLED)
            error->code = ERROR_DENIED;
        return fail_within(error, "credential plugin %s", command);
    }

    *ret = json_incref(json_at(reply, "status"));
    return 0;
}
