apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: serviceofferings.lastop.dev
spec:
  group: lastop.dev
  scope: Cluster
  names:
    kind: ServiceOffering
    plural: serviceofferings
    singular: serviceoffering
    shortNames: [svcoffering]
    categories: [lastop-catalog]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Service, type: string, jsonPath: .spec.name}
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Description, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].message'}
        - {name: Bindable, type: boolean, jsonPath: .spec.bindable}
        - {name: About, type: string, jsonPath: .spec.description, priority: 1}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          description: A service that can be provisioned, with its plans. lastop writes these.
          required: [spec]
          properties:
            spec:
              type: object
              description: The service as its catalog describes it.
              required: [name, id]
              properties:
                name: {type: string, description: Its name in the catalog.}
                id: {type: string, description: Its id in the catalog.}
                description: {type: string, description: What it is.}
                bindable: {type: boolean, description: Whether its instances give credentials.}
                tags: {type: array, items: {type: string}, description: Words to find it by.}
                metadata:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  description: For display, such as displayName and documentationUrl.
                bundleRef:
                  type: object
                  description: The ServiceBundle that it comes from.
                  required: [name]
                  properties:
                    name: {type: string, description: The ServiceBundle's name.}
                removed:
                  type: boolean
                  description: It has left its catalog, and stays only for the instances that use it.
                plans:
                  type: array
                  description: Its variants.
                  items:
                    type: object
                    required: [name, id]
                    properties:
                      name: {type: string, description: The plan's name.}
                      id: {type: string, description: The plan's id.}
                      description: {type: string, description: What it gives.}
                      free: {type: boolean, description: Whether it costs nothing.}
                      bindable: {type: boolean, description: Whether its instances give credentials.}
                      metadata:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        description: For display.
                      schemas:
                        type: object
                        description: JSON Schemas (draft 4) of its parameters. A secret one has the format "password".
                        properties:
                          create:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            description: For a new instance.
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
