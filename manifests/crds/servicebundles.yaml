apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: servicebundles.lastop.dev
spec:
  group: lastop.dev
  scope: Cluster
  names:
    kind: ServiceBundle
    plural: servicebundles
    singular: servicebundle
    shortNames: [svcbundle]
    categories: [lastop-catalog]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Image, type: string, jsonPath: .spec.image}
        - {name: Offering, type: string, jsonPath: .status.offering, priority: 1}
        - {name: Description, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].message'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          description: Registers an Ansible Playbook Bundle, whose plans become a ServiceOffering.
          required: [spec]
          properties:
            spec:
              type: object
              description: The image and how to run it.
              required: [image, definition]
              properties:
                image:
                  type: string
                  minLength: 1
                  maxLength: 512
                  pattern: '^\S+$'
                  description: The bundle's image.
                imagePullPolicy:
                  type: string
                  enum: [Always, IfNotPresent, Never]
                  description: As in a pod, and with the same default.
                definition:
                  type: string
                  maxLength: 524288
                  description: The text of the bundle's apb.yml.
                clusterRole:
                  type: string
                  default: edit
                  maxLength: 253
                  description: >-
                    The ClusterRole that the bundle has in an instance's namespace while it runs. It must be
                    one of the operator's --bundle-roles.
                allowTemplates:
                  type: boolean
                  description: >-
                    Accept parameters that hold Jinja syntax. Ansible evaluates them, so whoever can create
                    an instance can then run code in the bundle's pod.
                startTimeout:
                  type: string
                  default: 5m
                  maxLength: 32
                  pattern: '^([0-9]{1,5}(h|m|s))+$'
                  description: How long the pod may take to be scheduled, pull its image and start.
                timeout:
                  type: string
                  default: 1h
                  maxLength: 32
                  pattern: '^([0-9]{1,5}(h|m|s))+$'
                  description: How long one action may take in all.
              x-kubernetes-validations:
                - rule: duration(self.startTimeout) > duration('0s') && duration(self.timeout) > duration('0s')
                  message: startTimeout and timeout must be longer than zero
            status:
              type: object
              description: What lastop has seen and done.
              default: {observedGeneration: -1}
              properties:
                offering: {type: string, description: The name of the ServiceOffering made from it.}
                # The rest is the same in every kind.
                observedGeneration:
                  type: integer
                  format: int64
                  description: The generation that the conditions are about.
                lastHandledReconcileAt:
                  type: string
                  description: The last value of the annotation lastop.dev/reconcile-at that was acted on.
                conditions:
                  type: array
                  description: Ready; and Reconciling or Stalled while Ready is False.
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status, reason, lastTransitionTime]
                    properties:
                      type: {type: string, description: 'Ready, Reconciling or Stalled.'}
                      status: {type: string, enum: ['True', 'False', Unknown], description: Whether it holds.}
                      reason: {type: string, description: 'Why, in one word.'}
                      message: {type: string, description: 'Why, for people.'}
                      observedGeneration: {type: integer, format: int64, description: The generation it is about.}
                      lastTransitionTime: {type: string, format: date-time, description: When status last changed.}
