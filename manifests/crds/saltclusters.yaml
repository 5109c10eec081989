apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: saltclusters.lastop.dev
spec:
  group: lastop.dev
  scope: Namespaced
  names:
    kind: SaltCluster
    plural: saltclusters
    singular: saltcluster
    shortNames: [saltc]
    categories: [lastop]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: State, type: string, jsonPath: .status.lastOperation.state}
        - {name: Progress, type: integer, jsonPath: .status.lastOperation.progress}
        - {name: Description, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].message'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
            status:
              type: object
              description: What lastop has seen and done.
              default: {observedGeneration: -1}
              properties:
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
                lastOperation:
                  type: object
                  description: The running operation, or else the latest one.
                  properties:
                    id: {type: string, description: Names the operation and what it creates.}
                    type: {type: string, description: What kind of operation it is.}
                    generation: {type: integer, format: int64, description: The generation it was started for.}
                    state:
                      type: string
                      enum: [Queued, InProgress, Succeeded, Failed, Cancelled, Unknown]
                      description: How it stands.
                    reason: {type: string, description: 'Why, in one word.'}
                    description: {type: string, description: 'What it is doing, or how it ended.'}
                    progress: {type: integer, description: 'A percentage, when one is known.'}
                    startedAt: {type: string, format: date-time, description: When it started.}
                    updatedAt: {type: string, format: date-time, description: When it last changed.}
                    finishedAt: {type: string, format: date-time, description: When it ended.}
                    timeline:
                      type: array
                      description: Its latest 20 descriptions, oldest first.
                      items:
                        type: object
                        properties:
                          at: {type: string, format: date-time, description: When it was seen.}
                          description: {type: string, description: What was said.}
                history:
                  type: array
                  description: The latest 5 earlier operations, newest first.
                  items:
                    type: object
                    properties:
                      id: {type: string, description: Names the operation and what it creates.}
                      type: {type: string, description: What kind of operation it is.}
                      generation: {type: integer, format: int64, description: The generation it was started for.}
                      state:
                        type: string
                        enum: [Queued, InProgress, Succeeded, Failed, Cancelled, Unknown]
                        description: How it stands.
                      reason: {type: string, description: 'Why, in one word.'}
                      description: {type: string, description: 'What it is doing, or how it ended.'}
                      progress: {type: integer, description: 'A percentage, when one is known.'}
                      startedAt: {type: string, format: date-time, description: When it started.}
                      updatedAt: {type: string, format: date-time, description: When it last changed.}
                      finishedAt: {type: string, format: date-time, description: When it ended.}
