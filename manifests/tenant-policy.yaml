# The operator lends nobody its rights: whoever sets a spec must be able to read each Secret that
# it names.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: lastop-secret-references}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [lastop.dev]
        apiVersions: ["*"]
        resources: ["*"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
  matchConditions:
    - name: sets-the-spec
      expression: oldObject == null || object.spec != oldObject.spec
  variables:
    - name: named
      expression: >-
        (has(object.spec.connectionRef) ? [object.spec.connectionRef.name] : [])
        + object.spec.?parametersFrom.orValue([]).map(source, source.secretKeyRef.name)
    - name: secrets
      expression: authorizer.group('').resource('secrets').namespace(request.namespace)
    - name: unproven
      expression: >-
        size(variables.named) == 0 || variables.secrets.check('get').allowed() ? [] : variables.named
  # An expression's cost limit allows it no more than two checks, so a loop will not do.
  validations:
    - expression: size(variables.unproven) <= 8
      message: to name more than 8 Secrets you must be able to get all Secrets in the namespace
      reason: Forbidden
    - expression: size(variables.unproven) <= 0 || variables.secrets.name(variables.unproven[0]).check('get').allowed()
      messageExpression: "'you may not get Secret ' + variables.unproven[0]"
      reason: Forbidden
    - expression: size(variables.unproven) <= 1 || variables.secrets.name(variables.unproven[1]).check('get').allowed()
      messageExpression: "'you may not get Secret ' + variables.unproven[1]"
      reason: Forbidden
    - expression: size(variables.unproven) <= 2 || variables.secrets.name(variables.unproven[2]).check('get').allowed()
      messageExpression: "'you may not get Secret ' + variables.unproven[2]"
      reason: Forbidden
    - expression: size(variables.unproven) <= 3 || variables.secrets.name(variables.unproven[3]).check('get').allowed()
      messageExpression: "'you may not get Secret ' + variables.unproven[3]"
      reason: Forbidden
    - expression: size(variables.unproven) <= 4 || variables.secrets.name(variables.unproven[4]).check('get').allowed()
      messageExpression: "'you may not get Secret ' + variables.unproven[4]"
      reason: Forbidden
    - expression: size(variables.unproven) <= 5 || variables.secrets.name(variables.unproven[5]).check('get').allowed()
      messageExpression: "'you may not get Secret ' + variables.unproven[5]"
      reason: Forbidden
    - expression: size(variables.unproven) <= 6 || variables.secrets.name(variables.unproven[6]).check('get').allowed()
      messageExpression: "'you may not get Secret ' + variables.unproven[6]"
      reason: Forbidden
    - expression: size(variables.unproven) <= 7 || variables.secrets.name(variables.unproven[7]).check('get').allowed()
      messageExpression: "'you may not get Secret ' + variables.unproven[7]"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: lastop-secret-references}
spec: {policyName: lastop-secret-references, validationActions: [Deny]}
---
# A sandbox's name shows in status just before it is made. Nobody else may make it first.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: lastop-sandbox-names}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [namespaces], operations: [CREATE]}
  matchConditions:
    - name: is-a-sandbox
      expression: object.metadata.name.matches('^lastop-[0-9a-f-]{36}$')
  validations:
    - expression: authorizer.group('lastop.dev').resource('sandboxes').check('create').allowed()
      message: names of the form lastop-UUID are kept for lastop's sandboxes
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: lastop-sandbox-names}
spec: {policyName: lastop-sandbox-names, validationActions: [Deny]}
