#include "reconcilers/services/drivers/bundle/sandbox.h"

#include <stdio.h>

#include "base/text.h"
#include "controller/runtime/finalizer.h"
#include "controller/runtime/names.h"
#include "controller/runtime/secret.h"
#include "reconcilers/services/drivers/bundle/extra_vars.h"
#include "reconcilers/services/drivers/bundle/pod_report.h"
#include "reconcilers/services/masking.h"

#define TARGET_ANNOTATION "lastop.dev/target-namespace"
#define SANDBOX_ROLE "lastop-sandbox"
/* The name of the pod is taken: that Secret is where a bundle leaves credentials. */
#define VARIABLES_SECRET "extra-vars"
#define SECRETS_KEY "secrets" /* in that Secret, for whoever masks the pod's log */
#define VARIABLES_ENV "BUNDLE_EXTRA_VARS"
#define PULL_SECRET "pull"
#define STATE_DIRECTORY "/etc/apb/state"
#define POD_SECURITY_LABEL "pod-security.kubernetes.io/enforce"
#define AMBIENT_MESH_LABEL "istio.io/dataplane-mode"
#define GRACE_SECONDS 10

/* A proxy's URL may hold a password, so these go through the Secret too. */
static const char *const proxy_variables[][2] = {
    {"HTTP_PROXY", "http_proxy"}, {"HTTPS_PROXY", "https_proxy"}, {"NO_PROXY", "no_proxy"}};

static const char *const DEFAULT_ANNOTATIONS[][2] = {
    /* An evicted playbook is a failed operation, so autoscalers must leave its node alone. */
    {"cluster-autoscaler.kubernetes.io/safe-to-evict", "false"},
    {"karpenter.sh/do-not-disrupt", "true"},
    /* For when a sidecar is injected. Istio's would start after the playbook's first request. */
    {"kubectl.kubernetes.io/default-container", BUNDLE_CONTAINER},
    {"proxy.istio.io/config", "{\"holdApplicationUntilProxyStarts\": true}"},
};

const Resource SANDBOX = {"v1",
                          "Namespace",
                          "namespaces",
                          .cluster_scoped = true,
                          .selector = OPERATION_LABEL,
                          .metadata_only = true};
const Resource SANDBOX_POD = {"v1", "Pod", "pods", .selector = OPERATION_LABEL};

SandboxNames sandbox_names(const char *operation_id)
{
    SandboxNames names;
    snprintf(names.namespace, sizeof names.namespace, "lastop-%.36s", operation_id);
    snprintf(names.name, sizeof names.name, "bundle-%.36s", operation_id);
    return names;
}

bool sandbox_is_named(const char *namespace)
{
    return starts_with(namespace, "lastop-") && text_is_uuid(namespace + strlen("lastop-"));
}

static const char *proxy_setting(size_t which)
{
    return text_or(getenv(proxy_variables[which][0]),
                   text_or(getenv(proxy_variables[which][1]), ""));
}

static json_t *part(const Launch *launch, Ref ref)
{
    json_t *object = object_make(ref);
    set_label(object, MANAGED_BY_LABEL, MANAGED_BY);
    set_label(object, OPERATION_LABEL, launch->operation_id);
    /* A restored pod would run its playbook again. */
    set_label(object, "velero.io/exclude-from-backup", "true");
    return object;
}

static json_t *make_namespace(const Launch *launch, const SandboxNames *names)
{
    json_t *namespace = part(launch, (Ref){&SANDBOX, NULL, names->namespace});
    set_label(namespace, POD_SECURITY_LABEL, "baseline");
    set_annotation(namespace, OWNER_ANNOTATION, launch->owner);
    set_annotation(namespace, TARGET_ANNOTATION, launch->target);
    return namespace;
}

static json_t *make_binding(const Launch *launch, const SandboxNames *names, const char *namespace,
                            const char *role)
{
    json_t *binding = part(launch, (Ref){&ROLE_BINDING, namespace, names->name});
    json_put(binding, "roleRef",
             json_pack("{ss ss ss}", "apiGroup", "rbac.authorization.k8s.io", "kind", "ClusterRole",
                       "name", role));
    json_put(binding, "subjects",
             json_pack("[{ss ss ss}]", "kind", "ServiceAccount", "namespace", names->namespace,
                       "name", names->name));
    return binding;
}

static json_t *make_policy(const Launch *launch, const SandboxNames *names)
{
    json_t *policy = part(launch, (Ref){&NETWORK_POLICY, launch->target, names->name});
    json_put(policy, "spec",
             json_pack("{s{} s[s] s[{s[{s{s{ss}}}]}]}", "podSelector", "policyTypes", "Ingress",
                       "ingress", "from", "namespaceSelector", "matchLabels",
                       "kubernetes.io/metadata.name", names->namespace));
    return policy;
}

static json_t *make_variables(const Launch *launch, const SandboxNames *names, const char *encoded)
{
    json_t *secret = part(launch, (Ref){&SECRET, names->namespace, VARIABLES_SECRET});
    secret_set(secret, "json", encoded);
    AUTO(json_t) *secrets = json_deep_copy(launch->secrets);
    for (size_t i = 0; i < COUNT(proxy_variables); i++)
        if (*proxy_setting(i)) {
            AUTO(json_t) *proxy = json_string(proxy_setting(i));
            secrets_add_sensitive(secrets, proxy);
            secret_set(secret, proxy_variables[i][0], proxy_setting(i));
        }
    AUTO(char) *listed = json_print(secrets);
    secret_set(secret, SECRETS_KEY, listed);
    json_put(secret, "immutable", json_true());
    return secret;
}

static json_t *make_pull_secret(const Launch *launch, const SandboxNames *names)
{
    json_t *secret = part(launch, (Ref){&SECRET, names->namespace, PULL_SECRET});
    json_put_text(secret, "type", "kubernetes.io/dockerconfigjson");
    secret_set(secret, ".dockerconfigjson", launch->pull_secret);
    return secret;
}

static json_t *make_state(const Launch *launch, const SandboxNames *names)
{
    json_t *map = part(launch, (Ref){&CONFIG_MAP, names->namespace, names->name});
    json_put(map, "data", json_deep_copy(launch->state));
    return map;
}

static void put_default(json_t *object, const char *path, json_t *owned)
{
    if (json_at(object, path))
        json_decref(owned);
    else
        json_put(object, path, owned);
}

/* A ServiceBundle's spec.podTemplate, or NULL, with defaults for what it leaves out. There is no
 * default security context: many bundles run as root, or use sudo. */
static json_t *pod_from_template(const json_t *template)
{
    json_t *pod = json_deep_copy(template) ?: json_object();
    for (size_t i = 0; i < COUNT(DEFAULT_ANNOTATIONS); i++)
        if (!json_object_get(json_at(pod, "metadata.annotations"), DEFAULT_ANNOTATIONS[i][0]))
            set_annotation(pod, DEFAULT_ANNOTATIONS[i][0], DEFAULT_ANNOTATIONS[i][1]);
    put_default(pod, "spec.volumes", json_array());

    json_t *given = json_array_get(json_at(pod, "spec.containers"), 0);
    json_t *container = json_incref(given) ?: json_object();
    json_put(pod, "spec.containers", json_pack("[o]", container));
    json_put_text(container, "name", BUNDLE_CONTAINER);
    put_default(container, "env", json_array());
    put_default(container, "volumeMounts", json_array());
    /* Replaced as a whole, since a limit below these would make the pod invalid. */
    put_default(container, "resources",
                json_pack("{s{ss ss}}", "requests", "cpu", "10m", "memory", "128Mi"));
    return pod;
}

static json_t *field_variable(const char *name, const char *field)
{
    return json_pack("{ss s{s{ss}}}", "name", name, "valueFrom", "fieldRef", "fieldPath", field);
}

static json_t *secret_variable(const char *name, const char *key)
{
    return json_pack("{ss s{s{ss ss}}}", "name", name, "valueFrom", "secretKeyRef", "name",
                     VARIABLES_SECRET, "key", key);
}

/* Of two variables with one name the later counts, so these come after the template's. */
static void complete_container(const Launch *launch, json_t *container)
{
    json_put_text(container, "image", launch->image);
    json_put_text(container, "imagePullPolicy", json_text_at(launch->bundle, "imagePullPolicy"));
    json_put(container, "args",
             json_pack("[sss]", launch->action, "--extra-vars", "$(" VARIABLES_ENV ")"));

    json_t *env = json_at(container, "env");
    json_array_append_new(env, field_variable("POD_NAME", "metadata.name"));
    json_array_append_new(env, field_variable("POD_NAMESPACE", "metadata.namespace"));
    json_array_append_new(env, secret_variable(VARIABLES_ENV, "json"));
    for (size_t i = 0; i < COUNT(proxy_variables); i++)
        for (size_t spelling = 0; spelling < 2 && *proxy_setting(i); spelling++)
            json_array_append_new(
                env, secret_variable(proxy_variables[i][spelling], proxy_variables[i][0]));

    if (launch->state) {
        json_array_append_new(
            env, json_pack("{ss ss}", "name", "BUNDLE_STATE_LOCATION", "value", STATE_DIRECTORY));
        json_array_append_new(json_at(container, "volumeMounts"),
                              json_pack("{ss ss sb}", "name", "state", "mountPath", STATE_DIRECTORY,
                                        "readOnly", true));
    }
}

/* Old Python clients write the whole pod back without the fields that they do not know, which the
 * server then refuses. So the spec holds nothing recent, unless the template does. */
static json_t *make_pod(const Launch *launch, const SandboxNames *names)
{
    json_t *pod = pod_from_template(json_at(launch->bundle, "podTemplate"));
    AUTO(json_t) *identity = part(launch, (Ref){&POD, names->namespace, names->name});
    json_object_update_recursive(pod, identity);
    AUTO(char) *bundle = name_slug(json_text_at(launch->bundle, "name"), DNS_LABEL_MAX);
    set_label(pod, "bundle-fqname", bundle);
    set_label(pod, "bundle-action", launch->action);
    set_label(pod, "bundle-pod-name", names->name);
    set_annotation(pod, OWNER_ANNOTATION, launch->owner);
    json_put(pod, "metadata.finalizers", json_pack("[s]", POD_FINALIZER));

    json_t *spec = json_at(pod, "spec");
    complete_container(launch, json_array_get(json_at(spec, "containers"), 0));
    json_put_text(spec, "restartPolicy", "Never");
    json_put_text(spec, "serviceAccountName", names->name);
    /* The deadline is ours to enforce; the kubelet's copy holds while the operator is down. */
    json_put(spec, "activeDeadlineSeconds", json_integer(MAX(launch->timeout / SECONDS, 1)));
    json_put(spec, "terminationGracePeriodSeconds", json_integer(GRACE_SECONDS));
    if (launch->state)
        json_array_append_new(
            json_at(spec, "volumes"),
            json_pack("{ss s{ss}}", "name", "state", "configMap", "name", names->name));
    if (launch->pull_secret)
        json_put(spec, "imagePullSecrets", json_pack("[{ss}]", "name", PULL_SECRET));
    return pod;
}

static int ensure(Kube *kube, const Resource *resource, json_t *owned, Error *error)
{
    AUTO(json_t) *object = owned;
    if (kube_ensure(kube, resource, object, error) < 0)
        return fail_within(error, "cannot create the sandbox's %s", resource->kind);
    return 0;
}

/* The CRD leaves much of a podTemplate unchecked, and the server would drop a misspelt field. */
static int ensure_pod(Kube *kube, const Launch *launch, const SandboxNames *names, Error *error)
{
    AUTO(json_t) *pod = make_pod(launch, names);
    KubeCall call = {"POST", {&POD, names->namespace}, "?fieldValidation=Strict", pod};
    AUTO(HttpReply) reply = {0};
    if (kube_call(kube, &call, &reply, error) == 0 || error->code == ERROR_EXISTS)
        return 0;
    if (json_at(launch->bundle, "podTemplate"))
        return fail_within(
            error, "cannot create the sandbox's Pod with the spec.podTemplate of ServiceBundle %s",
            json_text_at(launch->bundle, "name"));
    return fail_within(error, "cannot create the sandbox's Pod");
}

/* The sandbox owns what it has in the target, so Kubernetes removes that too if we never do. */
static int ensure_in_target(Kube *kube, const Launch *launch, const Resource *resource,
                            json_t *owned, const json_t *sandbox, Error *error)
{
    set_owner(owned, &SANDBOX, sandbox);
    if (ensure(kube, resource, owned, error) == 0)
        return 0;

    bool terminating = error->status == 403 && strstr(error->message, "being terminated");
    if (launch->target_may_be_gone && (terminating || error->code == ERROR_NOT_FOUND))
        return 0;
    if (terminating)
        return fail(error, ERROR_INVALID, "namespace %s is being deleted", launch->target);
    return -1;
}

/* A policy that selects every pod also isolates them. So one is added only where another of that
 * reach does so already. */
static bool isolates_all(const json_t *policy)
{
    return json_object_size(json_at(policy, "spec.podSelector")) == 0 &&
           json_contains(json_at(policy, "spec.policyTypes"), "Ingress") &&
           !*label_of(policy, OPERATION_LABEL);
}

static int admit_to_target(Kube *kube, const Launch *launch, const SandboxNames *names,
                           const json_t *sandbox, Error *error)
{
    const char *role = json_text_at(launch->bundle, "clusterRole");
    AUTO(json_t) *policies = NULL;
    if (ensure_in_target(kube, launch, &ROLE_BINDING,
                         make_binding(launch, names, launch->target, role), sandbox, error) < 0 ||
        kube_list(kube, (Ref){&NETWORK_POLICY, launch->target}, NULL, 500, &policies, error) < 0)
        return -1;

    JSON_EACH(policy, policies)
        if (isolates_all(policy))
            return ensure_in_target(kube, launch, &NETWORK_POLICY, make_policy(launch, names),
                                    sandbox, error);
    return 0;
}

static int open_namespace(Kube *kube, const Launch *launch, const SandboxNames *names, json_t **ret,
                          Error *error)
{
    AUTO(json_t) *target = NULL;
    if (kube_find(kube, (Ref){&NAMESPACE, NULL, launch->target}, &target, error) < 0)
        return fail_within(error, "cannot read namespace %s", launch->target);

    AUTO(json_t) *wanted = make_namespace(launch, names);
    /* With strict mTLS, only a pod in the mesh reaches the service that it deploys. Sidecars are
     * left to the bundle's template: they add fields that an old playbook's client would drop. */
    if (*label_of(target, AMBIENT_MESH_LABEL))
        set_label(wanted, AMBIENT_MESH_LABEL, label_of(target, AMBIENT_MESH_LABEL));
    if (kube_create(kube, &SANDBOX, wanted, ret, error) < 0 &&
        (error->code != ERROR_EXISTS || kube_get(kube, ref_to(&SANDBOX, wanted), ret, error) < 0))
        return fail_within(error, "cannot create the sandbox");
    if (is_deleting(*ret))
        return fail(error, ERROR_INVALID, "the sandbox %s was deleted", names->namespace);
    return 0;
}

int sandbox_launch(Kube *kube, const Launch *launch, Error *error)
{
    SandboxNames names = sandbox_names(launch->operation_id);
    Ref account = {&SERVICE_ACCOUNT, names.namespace, names.name};
    AUTO(json_t) *sandbox = NULL;

    /* Older images' entrypoints pass it through an unquoted `echo`. */
    AUTO(char) *variables = json_print_word(launch->variables);
    if (strlen(variables) > EXTRA_VARS_SIZE_MAX)
        return fail(error, ERROR_INVALID, "the playbook's variables take more than %zu KiB",
                    EXTRA_VARS_SIZE_MAX / KIB);

    if (open_namespace(kube, launch, &names, &sandbox, error) < 0 ||
        ensure(kube, &SERVICE_ACCOUNT, part(launch, account), error) < 0 ||
        ensure(kube, &ROLE_BINDING, make_binding(launch, &names, names.namespace, SANDBOX_ROLE),
               error) < 0 ||
        admit_to_target(kube, launch, &names, sandbox, error) < 0 ||
        ensure(kube, &SECRET, make_variables(launch, &names, variables), error) < 0 ||
        (launch->pull_secret &&
         ensure(kube, &SECRET, make_pull_secret(launch, &names), error) < 0) ||
        (launch->state && ensure(kube, &CONFIG_MAP, make_state(launch, &names), error) < 0))
        return -1;
    return ensure_pod(kube, launch, &names, error);
}

int sandbox_remove(Kube *kube, const json_t *sandbox, const json_t *pod, Error *error)
{
    SandboxNames names = sandbox_names(label_of(sandbox, OPERATION_LABEL));
    const char *target = annotation_of(sandbox, TARGET_ANNOTATION);

    if (kube_delete(kube, (Ref){&ROLE_BINDING, target, names.name}, NULL, error) < 0 ||
        kube_delete(kube, (Ref){&NETWORK_POLICY, target, names.name}, NULL, error) < 0)
        return -1;

    /* First, so that a former leader's late request cannot make the pod a second time. */
    if (!is_deleting(sandbox) &&
        kube_delete(kube, ref_to(&SANDBOX, sandbox), uid_of(sandbox), error) < 0)
        return -1;

    /* The namespace's deletion would reach the pod too, but only after some seconds. */
    if (pod && (kube_delete(kube, ref_to(&POD, pod), uid_of(pod), error) < 0 ||
                finalizer_set(kube, &POD, pod, POD_FINALIZER, false, error) < 0))
        return -1;
    return 0;
}

int sandbox_credentials(Kube *kube, const char *operation_id, json_t **ret, Error *error)
{
    SandboxNames names = sandbox_names(operation_id);
    AUTO(json_t) *secret = NULL;
    if (kube_find(kube, (Ref){&SECRET, names.namespace, names.name}, &secret, error) < 0)
        return fail_within(error, "cannot read the bundle's credentials");

    AUTO(json_t) *data = secret_data(secret);
    if (json_string_length(json_at(data, "fields")) > CREDENTIALS_SIZE_MAX)
        return fail(error, ERROR_INVALID, "the bundle's credentials take more than %zu KiB",
                    CREDENTIALS_SIZE_MAX / KIB);
    const char *text = json_text_at(data, "fields");
    AUTO(json_t) *fields = json_read_exact(text, strlen(text), 0);
    if (secret && (!json_is_object(fields) || json_is_exact_number(fields)))
        return fail(error, ERROR_INVALID, "the bundle's credentials are not a JSON object");
    *ret = TAKE(fields);
    return 0;
}

int sandbox_state(Kube *kube, const char *operation_id, json_t **ret, Error *error)
{
    SandboxNames names = sandbox_names(operation_id);
    AUTO(json_t) *map = NULL;
    if (kube_find(kube, (Ref){&CONFIG_MAP, names.namespace, names.name}, &map, error) < 0)
        return fail_within(error, "cannot read the bundle's state");

    AUTO(char) *text = json_print(json_at(map, "data"));
    if (strlen(text) > STATE_SIZE_MAX)
        return fail(error, ERROR_INVALID, "the bundle's state takes more than %zu KiB",
                    STATE_SIZE_MAX / KIB);
    *ret = json_incref(json_at(map, "data"));
    return 0;
}

int sandbox_secrets(Kube *kube, const char *operation_id, json_t **ret, Error *error)
{
    SandboxNames names = sandbox_names(operation_id);
    AUTO(json_t) *data = NULL;
    if (secret_read(kube, names.namespace, VARIABLES_SECRET, &data, error) < 0)
        return -1;
    *ret = json_loads(json_text_at(data, SECRETS_KEY), 0, NULL);
    if (!*ret)
        return fail(error, ERROR_FAILED, "Secret %s in %s does not list the values to mask",
                    VARIABLES_SECRET, names.namespace);
    return 0;
}

json_t *sandbox_log_tail(Kube *kube, const char *operation_id)
{
    SandboxNames names = sandbox_names(operation_id);
    KubeCall call = {
        .ref = {&POD, names.namespace, names.name},
        .suffix = "/log?container=" BUNDLE_CONTAINER "&tailLines=40&limitBytes=1048576",
        .accept = "*/*",
        .timeout = 5 * SECONDS,
    };
    AUTO(HttpReply) reply = {0};
    Error ignored;
    if (kube_call(kube, &call, &reply, &ignored) < 0)
        return NULL;
    return json_string_nocheck(buf_text(&reply.body));
}
