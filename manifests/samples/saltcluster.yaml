apiVersion: lastop.dev/v1alpha1
kind: SaltCluster
metadata: {name: edge}
spec:
  masterRef: {name: salt}
  managementNode: mgmt1
  provider: kubeadm
  lockedPackages: [kubeadm, kubelet, kubectl]
  podSubnet: 10.244.0.0/16
  loadBalancer: {minion: mgmt1}
  networkPlugin: {source: salt://kubernetes/kube-flannel.yml}
