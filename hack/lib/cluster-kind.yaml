apiVersion: kind.x-k8s.io/v1alpha4
kind: Cluster
kubeadmConfigPatches:
  # With an election, these two exit whenever a test stops the API server, and then back off.
  - |
    apiVersion: kubeadm.k8s.io/v1beta3
    kind: ClusterConfiguration
    controllerManager:
      extraArgs: {leader-elect: "false", kube-api-qps: "200", kube-api-burst: "400"}
    scheduler:
      extraArgs: {leader-elect: "false"}
