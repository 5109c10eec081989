# Something for every value of the chart.
image:
  repository: registry.example/lastop
  digest: sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
  pullPolicy: Always
imagePullSecrets: [{name: registry}]
replicas: 3
resources: {limits: {memory: 1Gi}}
controllers: [services, catalog, osm]
bundleRoles: [edit, view]
shards:
  - {name: west, namespaceSelector: "region in (west, north)"}
  - {name: east, namespaceSelector: region=east}
extraArgs: [--log-level=debug]
extraEnv: [{name: NO_PROXY, value: .svc}]
extraVolumes: [{name: key, secret: {secretName: git-key}}]
extraVolumeMounts: [{name: key, mountPath: /key}]
podLabels: {team: platform}
podAnnotations: {note: "a: b"}
podSecurityContext: {fsGroup: 2000}
nodeSelector: {kubernetes.io/os: linux}
tolerations: [{key: infra, operator: Exists}]
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms: [{matchExpressions: [{key: infra, operator: Exists}]}]
priorityClassName: system-cluster-critical
hostAliases: [{ip: 192.0.2.1, hostnames: [osm.example]}]
topologySpreadConstraints: [{maxSkew: 2, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]
podDisruptionBudget: {enabled: true}
serviceAccount: {name: robot}
crds: {install: true}
gitSync:
  enabled: true
  repo: git@git.example:telco/edge.git
  resources: {limits: {memory: 64Mi}}
  extraArgs: [--ssh-key-file=/etc/git-secret/ssh]
  extraEnv: [{name: GITSYNC_VERBOSE, value: "2"}]
  extraVolumeMounts: [{name: key, mountPath: /etc/git-secret}]
brokerApi:
  enabled: true
  namespace: platform
  credentialsSecret: platform-login
  tlsSecret: broker-certificate
  bundleSelector: public=true
  service: {type: LoadBalancer}
console:
  enabled: true
  hosts: [console.example]
  tlsSecret: console-certificate
  service: {annotations: {zone: inner}}
webhook: {enabled: true}
networkPolicy:
  enabled: true
  ingress: [{ports: [{port: metrics}]}]
  egress: [{to: [{ipBlock: {cidr: 192.0.2.0/24}}]}]
serviceMonitor: {enabled: true, interval: 1m, labels: {release: prometheus}}
alerts: {enabled: true, labels: {release: prometheus}}
