#include "reconcilers/services/drivers/bundle/pod_template.h"

#include "reconcilers/services/drivers/bundle/pod_report.h"
#include "watch/kube/resource.h"

static const char *const DEFAULT_ANNOTATIONS[][2] = {
    /* An evicted playbook is a failed operation, so autoscalers must leave its node alone. */
    {"cluster-autoscaler.kubernetes.io/safe-to-evict", "false"},
    {"karpenter.sh/do-not-disrupt", "true"},
    /* For when a sidecar is injected. Istio's would start after the playbook's first request. */
    {"kubectl.kubernetes.io/default-container", BUNDLE_CONTAINER},
    {"proxy.istio.io/config", "{\"holdApplicationUntilProxyStarts\": true}"},
};

static void put_default(json_t *object, const char *path, json_t *owned)
{
    if (json_at(object, path))
        json_decref(owned);
    else
        json_put(object, path, owned);
}

/* There is no default security context: many bundles run as root, or use sudo. */
json_t *pod_from_template(const json_t *template)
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
