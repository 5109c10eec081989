apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

# The Helm chart in deploy/chart reads this list too.
resources:
  - namespace.yaml
  # hack/kinds: crds
  - crds/osmnetworkservices.yaml
  - crds/osmpackages.yaml
  - crds/osmrepositories.yaml
  - crds/saltclusteractions.yaml
  - crds/saltclusters.yaml
  - crds/saltmasters.yaml
  - crds/saltorchestrations.yaml
  - crds/servicebindings.yaml
  - crds/servicebrokers.yaml
  - crds/servicebundles.yaml
  - crds/serviceinstances.yaml
  - crds/serviceofferings.yaml
  # hack/kinds: end
  - rbac/broker.yaml
  - rbac/catalog.yaml
  - rbac/common.yaml
  - rbac/osm-sources.yaml
  - rbac/osm.yaml
  - rbac/salt-clusters.yaml
  - rbac/salt.yaml
  - rbac/services.yaml
  - rbac/users.yaml
  - tenant-policy.yaml
  - operator-policy.yaml
  - deletion-policy.yaml
  - uninstall-policy.yaml
  - deployment.yaml
  - disruption-budget.yaml

labels:
  - pairs: {app.kubernetes.io/part-of: lastop}

# The uninstall command leaves out what has this label, and Argo CD and Flux what has these
# annotations. The namespaces have them too.
patches:
  - target: {kind: CustomResourceDefinition}
    patch: |
      kind: CustomResourceDefinition
      metadata:
        name: any
        annotations:
          argocd.argoproj.io/sync-options: Prune=false,Delete=false
          kustomize.toolkit.fluxcd.io/prune: disabled
        labels: {lastop.dev/holds-state: "true"}

# Name your own build of the Dockerfile here.
images:
  - {name: lastop, newName: localhost/lastop, newTag: dev}
