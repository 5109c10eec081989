# An instance of edge_ns from examples/osm-repo. osmrepository.yaml has the Secret `osm`.
apiVersion: v1
kind: Secret
metadata: {name: redis}
stringData:
  password: change-me
---
apiVersion: lastop.dev/v1alpha1
kind: OsmNetworkService
metadata: {name: edge-trial}
spec:
  connectionRef: {name: osm}
  nsName: edge-trial
  nsdName: edge_ns
  vimAccountName: lab
  config:
    vld:
      - {name: mgmt, vim-network-name: management}
  kdus:
    - memberIndex: cache
      name: redis
      chartVersion: 20.6.2
      params:
        replica: {replicaCount: 2}
  valuesFrom:
    - secretKeyRef: {name: redis, key: password}
      targetPath: auth.password
