#include "reconcilers/salt/orchestration/gitops.h"

#include "watch/kube/resource.h"

/* Each is the key of a label or an annotation, or the name of a field manager. */
static const struct {
    const char *mark, *tool;
} MARKS[] = {
    {"kustomize.toolkit.fluxcd.io/name", "Flux"},
    {"helm.toolkit.fluxcd.io/name", "Flux"},
    {"kustomize-controller", "Flux"},
    {"helm-controller", "Flux"},
    {"argocd.argoproj.io/tracking-id", "Argo CD"},
    {"argocd.argoproj.io/instance", "Argo CD"},
    {"argocd-controller", "Argo CD"},
    {"argocd-application-controller", "Argo CD"},
    {"objectset.rio.cattle.io/hash", "Fleet"},
    {"configmanagement.gke.io/managed", "Config Sync"},
    {"config.k8s.io/owning-inventory", "kpt"},
    {"kapp.k14s.io/app", "kapp"},
    {"meta.helm.sh/release-name", "Helm"},
    /* Argo CD before version 3 tracks by this label alone. */
    {"app.kubernetes.io/instance", "Argo CD or Helm"},
};

const char *gitops_tool_of(const json_t *object)
{
    for (size_t i = 0; i < COUNT(MARKS); i++)
        if (*label_of(object, MARKS[i].mark) || *annotation_of(object, MARKS[i].mark) ||
            json_find(json_at(object, "metadata.managedFields"), "manager", MARKS[i].mark))
            return MARKS[i].tool;
    return NULL;
}
