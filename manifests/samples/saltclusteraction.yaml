apiVersion: lastop.dev/v1alpha1
kind: SaltClusterAction
metadata: {name: bootstrap}
spec:
  clusterRef: {name: edge}
  type: Bootstrap
  version: 1.33.5
  nodes:
    - {minion: cp1, role: control-plane}
    - {minion: w1}
    - {minion: w2}
