# hack/demo puts the peers' address in place of PEERS.
apiVersion: lastop.dev/v1alpha1
kind: SaltMaster
metadata: {name: salt}
spec:
  url: http://PEERS:8000
  eauth: file
  secretRef: {name: salt}
---
apiVersion: lastop.dev/v1alpha1
kind: SaltOrchestration
metadata: {name: patch}
spec:
  masterRef: {name: salt}
  steps:
    - {name: patch, mods: [orch.patch]}
