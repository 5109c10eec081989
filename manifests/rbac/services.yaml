# For the `services` controllers. RBAC cannot say "only in sandboxes", whose names are not known
# ahead; operator-policy.yaml does.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: lastop-services}
rules:
  # hack/kinds: operator-rules services
  - {apiGroups: [lastop.dev], resources: [servicebindings], verbs: [get, list, watch, patch]}
  - {apiGroups: [lastop.dev], resources: [servicebindings/status], verbs: [patch]}
  - {apiGroups: [lastop.dev], resources: [serviceinstances], verbs: [get, list, watch, patch]}
  - {apiGroups: [lastop.dev], resources: [serviceinstances/status], verbs: [patch]}
  # hack/kinds: end

  # Records, and bindings' Secrets and workloads. Only workloads that are labelled as bound are watched.
  - {apiGroups: [""], resources: [secrets], verbs: [create, update, delete]}
  - apiGroups: [apps]
    # hack/kinds: workload-resources
    resources: [daemonsets, deployments, statefulsets]
    # hack/kinds: end
    verbs: [get, list, watch, update]

  # Sandboxes. Nothing serves "sandboxes": tenant-policy.yaml asks for that right.
  - {apiGroups: [lastop.dev], resources: [sandboxes], verbs: [create]}
  - {apiGroups: [""], resources: [namespaces], verbs: [get, list, watch, create, delete]}
  # Rancher asks for this of whoever creates a namespace with a Pod Security label.
  - {apiGroups: [management.cattle.io], resources: [projects], verbs: [updatepsa]}
  - {apiGroups: [""], resources: [serviceaccounts], verbs: [create]}
  - {apiGroups: [""], resources: [configmaps], verbs: [get, create]}
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [list, create, delete]}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [rolebindings], verbs: [create, delete]}
  # List each of --bundle-roles here.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    resourceNames: [lastop-sandbox, edit]
    verbs: [bind]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: lastop-services}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lastop-services}
subjects:
  - {kind: ServiceAccount, name: lastop, namespace: lastop-system}
---
# What a bundle may do in its own sandbox: report progress, and hand over credentials and state.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: lastop-sandbox}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [get, update, patch]}
  # Not patch, whose reply would show it the pull secret.
  - {apiGroups: [""], resources: [secrets], verbs: [create, update]}
  - {apiGroups: [""], resources: [configmaps], verbs: [get, create, patch]}
---
# Lets a servicebinding.io controller treat a ServiceBinding as a provisioned service.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lastop-provisioned-services
  labels: {servicebinding.io/controller: "true"}
rules:
  - {apiGroups: [lastop.dev], resources: [servicebindings], verbs: [get, list, watch]}
