{% from "lastop/providers/kubeadm/kubeadm.jinja" import packages %}

include:
  - .repository

{{ packages(["kubeadm", "kubelet", "kubectl"]) }}

enable the kubelet:
  cmd.run:
    - name: systemctl enable kubelet
    - failhard: true
