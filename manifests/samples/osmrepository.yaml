# Follows the link that a git-sync sidecar keeps. The operator needs --source-root NAMESPACE=/git.
apiVersion: v1
kind: Secret
metadata: {name: osm}
stringData:
  url: https://osm.example
  project: admin
  user: admin
  password: change-me
---
apiVersion: lastop.dev/v1alpha1
kind: OsmRepository
metadata: {name: edge}
spec:
  source:
    directory: {path: /git/current}
  connectionRef: {name: osm}
  interval: 1m
