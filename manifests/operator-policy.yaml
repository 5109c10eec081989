# Narrows the operator's cluster-wide rights to the objects that it makes itself. If you install
# lastop in another namespace, change lastop-system below.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: lastop-operator}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: ["", networking.k8s.io, rbac.authorization.k8s.io]
        apiVersions: ["*"]
        resources: [configmaps, namespaces, networkpolicies, pods, rolebindings, secrets, serviceaccounts]
        operations: [CREATE, UPDATE, DELETE]
  matchConditions:
    - name: is-the-operator
      expression: request.userInfo.username == 'system:serviceaccount:lastop-system:lastop'
  variables:
    - name: kind
      expression: request.kind.kind
    - name: name
      expression: "(object != null ? object : oldObject).metadata.name"
    - name: place
      expression: "variables.kind == 'Namespace' ? variables.name : request.namespace"
    - name: inSandbox
      expression: variables.place.matches('^lastop-[0-9a-f-]{36}$')
    - name: isRecord
      expression: variables.kind == 'Secret' && variables.place == 'lastop-system'
    - name: admitsSandbox
      expression: >-
        variables.kind in ['RoleBinding', 'NetworkPolicy']
        && variables.name.matches('^bundle-[0-9a-f-]{36}$')
        && variables.place != 'lastop-system' && !variables.place.startsWith('kube-')
    - name: holdsSecret
      expression: >-
        variables.kind == 'Secret' && request.operation == 'UPDATE'
        && object.?data.orValue({}) == oldObject.?data.orValue({})
    - name: isBindingSecret
      expression: >-
        variables.kind == 'Secret' && !variables.place.startsWith('kube-')
        && (oldObject != null ? oldObject : object).?type.orValue('').startsWith('servicebinding.io/')
        && 'lastop.dev/binding' in (oldObject != null ? oldObject : object).metadata.?labels.orValue({})
    - name: isBrokerSecret
      expression: >-
        variables.kind == 'Secret' && !variables.place.startsWith('kube-')
        && variables.name.startsWith('osb-')
        && (oldObject != null ? oldObject : object).?type.orValue('Opaque') != 'kubernetes.io/service-account-token'
  validations:
    - expression: >-
        variables.inSandbox || variables.isRecord || variables.admitsSandbox || variables.holdsSecret
        || variables.isBindingSecret || variables.isBrokerSecret
      message: lastop may write only its sandboxes, their access to a namespace, and its own Secrets
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: lastop-operator}
spec: {policyName: lastop-operator, validationActions: [Deny]}
---
# To bind a workload is to add volumes and variables. What it runs, and as whom, stays as it is.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: lastop-operator-workloads}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [apps]
        apiVersions: [v1]
        # hack/kinds: workload-resources
        resources: [daemonsets, deployments, statefulsets]
        # hack/kinds: end
        operations: [UPDATE]
  matchConditions:
    - name: is-the-operator
      expression: request.userInfo.username == 'system:serviceaccount:lastop-system:lastop'
  variables:
    - name: pods
      expression: "[object.spec.template.spec, oldObject.spec.template.spec]"
    - name: programs
      expression: >-
        variables.pods.map(pod, (pod.containers + pod.?initContainers.orValue([])).map(c,
        [c.name, c.?image.orValue(''), c.?command.orValue([]), c.?args.orValue([])]))
    - name: otherVolumes
      expression: >-
        variables.pods.map(pod, pod.?volumes.orValue([]).filter(v,
        !v.name.startsWith('lastop-binding-') || !has(v.secret)))
  validations:
    - expression: request.namespace != 'lastop-system' && !request.namespace.startsWith('kube-')
      message: lastop may not change a workload in this namespace
      reason: Forbidden
    - expression: >-
        variables.programs[0] == variables.programs[1]
        && variables.otherVolumes[0] == variables.otherVolumes[1]
        && variables.pods[0].?serviceAccountName.orValue('') == variables.pods[1].?serviceAccountName.orValue('')
      message: lastop may not change what a workload runs, its service account or its own volumes
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: lastop-operator-workloads}
spec: {policyName: lastop-operator-workloads, validationActions: [Deny]}
