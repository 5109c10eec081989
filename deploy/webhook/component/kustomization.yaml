# lastop with a listener for git servers' push webhooks. See docs/osm-sources.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - service.yaml

patches:
  - target: {kind: Deployment, name: lastop}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --webhook-bind-address=:9292
      - op: add
        path: /spec/template/spec/containers/0/ports/-
        value: {name: webhook, containerPort: 9292}
