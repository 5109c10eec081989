# The operator lends nobody its rights: whoever sets a spec must be able to read each Secret and
# Flux source that it names, and to patch its workload.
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
    - name: read
      # hack/kinds: secret-names
      expression: >-
        [
          object.spec.?connectionRef.name.orValue(''),
          object.spec.?source.git.secretRef.name.orValue(''),
          object.spec.?source.git.verify.secretRef.name.orValue(''),
          object.spec.?webhook.secretRef.name.orValue(''),
          object.spec.?secretRef.name.orValue('')
        ]
        + object.spec.?parametersFrom.orValue([]).map(item, item.secretKeyRef.name)
        + object.spec.?allowedSecrets.orValue([])
        + object.spec.?valuesFrom.orValue([]).map(item, item.secretKeyRef.name)
        + object.spec.?pillarFrom.orValue([]).map(item, item.secretKeyRef.name)
      # hack/kinds: end
    - name: written
      expression: "object.kind == 'ServiceBinding' ? object.spec.?secretName.orValue(object.metadata.name) : ''"
    - name: named
      expression: ([variables.written] + variables.read).filter(name, name != '')
    - name: secrets
      expression: authorizer.group('').resource('secrets').namespace(request.namespace)
    - name: unproven
      expression: >-
        size(variables.named) == 0 || variables.secrets.check('get').allowed() ? [] : variables.named
  validations:
    - expression: >-
        !has(object.spec.workload)
        || authorizer.group('apps').resource(object.spec.workload.kind.lowerAscii() + 's')
        .namespace(request.namespace).name(object.spec.workload.name).check('patch').allowed()
      messageExpression: "'you may not patch ' + object.spec.workload.kind + ' ' + object.spec.workload.name"
      reason: Forbidden
    - expression: >-
        !object.spec.?source.flux.hasValue()
        || authorizer.group('source.toolkit.fluxcd.io').resource('gitrepositories')
        .namespace(request.namespace).name(object.spec.source.flux.name).check('get').allowed()
      messageExpression: "'you may not get GitRepository ' + object.spec.source.flux.name"
      reason: Forbidden
    # An expression's cost limit allows it no more than two checks, so a loop will not do.
    - expression: size(variables.unproven) <= 8
      message: to name more than 8 Secrets you must be able to get all Secrets in the namespace
      reason: Forbidden
    - expression: size(variables.unproven) <= 0 || variables.secrets.name(variables.unproven[0]).check('get').allowed()
      messageExpression: "'you may not get Secret ' + variables.named[0]"
      reason: Forbidden
    - expression: size(variables.unproven) <= 1 || variables.secrets.name(variables.unproven[1]).check('get').allowed()
      messageExpression: "'you may not get Secret ' + variables.named[1]"
      reason: Forbidden
    - expression: size(variables.unproven) <= 2 || variables.secrets.name(variables.unproven[2]).check('get').allowed()
      messageExpression: "'you may not get Secret ' + variables.named[2]"
      reason: Forbidden
    - expression: size(variables.unproven) <= 3 || variables.secrets.name(variables.unproven[3]).check('get').allowed()
      messageExpression: "'you may not get Secret ' + variables.named[3]"
      reason: Forbidden
    - expression: size(variables.unproven) <= 4 || variables.secrets.name(variables.unproven[4]).check('get').allowed()
      messageExpression: "'you may not get Secret ' + variables.named[4]"
      reason: Forbidden
    - expression: size(variables.unproven) <= 5 || variables.secrets.name(variables.unproven[5]).check('get').allowed()
      messageExpression: "'you may not get Secret ' + variables.named[5]"
      reason: Forbidden
    - expression: size(variables.unproven) <= 6 || variables.secrets.name(variables.unproven[6]).check('get').allowed()
      messageExpression: "'you may not get Secret ' + variables.named[6]"
      reason: Forbidden
    - expression: size(variables.unproven) <= 7 || variables.secrets.name(variables.unproven[7]).check('get').allowed()
      messageExpression: "'you may not get Secret ' + variables.named[7]"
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
---
# The broker namespace is open to its bundles, and must not lead them to every other.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: lastop-target-namespace}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [lastop.dev], apiVersions: ["*"], resources: [serviceinstances], operations: [CREATE]}
  matchConditions:
    - name: names-a-target
      expression: has(object.spec.targetNamespace)
  validations:
    - expression: >-
        authorizer.group('lastop.dev').resource('serviceinstances')
        .namespace(object.spec.targetNamespace).check('create').allowed()
      messageExpression: "'you may not create ServiceInstances in namespace ' + object.spec.targetNamespace"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: lastop-target-namespace}
spec: {policyName: lastop-target-namespace, validationActions: [Deny]}
