apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
volumePluginDir: /run/volume-plugins
tlsCertFile: /run/cluster/pki/server.crt
tlsPrivateKeyFile: /run/cluster/pki/server.key
authentication:
  x509: {clientCAFile: /run/cluster/pki/ca.crt}

# The node is a guest on someone's machine.
cgroupDriver: cgroupfs
enforceNodeAllocatable: []
failCgroupV1: false
failSwapOn: false
oomScoreAdj: 0

# Nothing answers there, so a lookup fails at once. Unset, it earns each pod a warning.
clusterDNS: [10.244.0.1]
clusterDomain: cluster.local
resolvConf: ""

# An image that is collected cannot be pulled again.
imageGCHighThresholdPercent: 100
evictionHard: {nodefs.available: 0%, nodefs.inodesFree: 0%, imagefs.available: 0%}
