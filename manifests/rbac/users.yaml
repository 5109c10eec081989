# Roles for people. The first two join Kubernetes' own view, edit and admin.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lastop-view
  labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}
rules:
  - apiGroups: [lastop.dev]
    # hack/kinds: user-resources view
    resources: [osmnetworkservices, osmpackages, osmrepositories, servicebindings, serviceinstances]
    # hack/kinds: end
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lastop-edit
  labels: {rbac.authorization.k8s.io/aggregate-to-edit: "true"}
rules:
  - apiGroups: [lastop.dev]
    # hack/kinds: user-resources edit
    resources: [osmnetworkservices, osmrepositories, servicebindings, serviceinstances]
    # hack/kinds: end
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
---
# The Salt kinds mean root on minions, so these two are only ever bound by hand.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: lastop-salt-view}
rules:
  - apiGroups: [lastop.dev]
    # hack/kinds: user-resources salt-view
    resources: [saltclusteractions, saltclusters, saltmasters, saltorchestrations]
    # hack/kinds: end
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: lastop-salt-edit}
rules:
  - apiGroups: [lastop.dev]
    # hack/kinds: user-resources salt-edit
    resources: [saltclusteractions, saltclusters, saltmasters, saltorchestrations]
    # hack/kinds: end
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
---
# Offerings belong to no namespace, and whoever may order a service has to see them.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: lastop-marketplace}
rules:
  - apiGroups: [lastop.dev]
    # hack/kinds: user-resources marketplace
    resources: [serviceofferings]
    # hack/kinds: end
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: lastop-marketplace}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lastop-marketplace}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
