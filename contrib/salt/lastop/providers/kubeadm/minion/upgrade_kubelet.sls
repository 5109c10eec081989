{% from "lastop/action.jinja" import shell %}
{% from "lastop/providers/kubeadm/kubeadm.jinja" import packages %}

{{ packages(["kubelet", "kubectl"], refresh=false) }}

{% call shell("restart the kubelet") %}
systemctl daemon-reload
systemctl restart kubelet
{% endcall %}
