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
        resources: [namespaces, networkpolicies, pods, rolebindings, secrets, serviceaccounts]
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
  validations:
    - expression: >-
        variables.inSandbox || variables.isRecord || variables.admitsSandbox || variables.holdsSecret
      message: lastop may write only its sandboxes, their access to a namespace, and its records
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: lastop-operator}
spec: {policyName: lastop-operator, validationActions: [Deny]}
