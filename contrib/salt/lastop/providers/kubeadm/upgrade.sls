{% from "lastop/action.jinja" import management, node %}
{% from "lastop/providers/kubeadm/kubeadm.jinja" import on %}

{{ on([node["minion"]], "upgrade_components") }}
{{ on(management, "drain") }}
{{ on([node["minion"]], "upgrade_kubelet") }}
{{ on(management, "uncordon") }}
