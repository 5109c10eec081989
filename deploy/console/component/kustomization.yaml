# The operator with its web console. See docs/console.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - service.yaml

patches:
  - target: {kind: Deployment, name: lastop}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --console-bind-address=:8082
      - op: add
        path: /spec/template/spec/containers/0/ports/-
        value: {name: console, containerPort: 8082}
