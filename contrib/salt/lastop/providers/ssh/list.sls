include:
  - lastop.providers.kubeadm.list
