apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - namespace.yaml
  - crds/servicebundles.yaml
  - crds/serviceinstances.yaml
  - crds/serviceofferings.yaml
  - rbac.yaml
  - tenant-policy.yaml
  - operator-policy.yaml
  - deployment.yaml

labels:
  - pairs: {app.kubernetes.io/part-of: lastop}

# Name your own build of the Dockerfile here.
images:
  - {name: lastop, newName: localhost/lastop, newTag: dev}
