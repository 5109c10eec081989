{% from "lastop/providers/kubeadm/kubeadm.jinja" import packages %}

include:
  - .repository
  - .certificate

{{ packages(["kubectl"]) }}
