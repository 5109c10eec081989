# Deleting a CRD or the broker's namespace deletes resources, and a running operator would then
# deprovision them all. `kubectl delete -k` comes to this policy last, so it spares what holds state.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: lastop-uninstall}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: ["", apiextensions.k8s.io]
        apiVersions: [v1]
        resources: [customresourcedefinitions, namespaces]
        operations: [DELETE]
  matchConditions:
    - name: holds-state
      expression: >-
        request.kind.kind == 'Namespace'
        ? oldObject.metadata.name == 'lastop-system'
        || oldObject.metadata.?labels['app.kubernetes.io/part-of'].orValue('') == 'lastop'
        : oldObject.metadata.name.endsWith('.lastop.dev')
  validations:
    - expression: "false"
      message: >-
        kept on purpose: it holds lastop's resources or records, and can be deleted only once lastop is
        uninstalled; see docs/installing.md first
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: lastop-uninstall}
spec: {policyName: lastop-uninstall, validationActions: [Deny]}
