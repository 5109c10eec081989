# hack/demo puts the peers' address in place of PEERS.
apiVersion: v1
kind: Secret
metadata: {name: osm}
stringData: {url: "http://PEERS:9999", project: admin, user: admin, password: admin}
---
apiVersion: lastop.dev/v1alpha1
kind: OsmRepository
metadata: {name: edge}
spec:
  source:
    git: {url: "http://PEERS:8080/git/osm-repo"}
  connectionRef: {name: osm}
  interval: 5s
