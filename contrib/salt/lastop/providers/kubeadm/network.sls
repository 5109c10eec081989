{% from "lastop/action.jinja" import leader %}
{% from "lastop/providers/kubeadm/kubeadm.jinja" import on %}

{{ on([leader["minion"]], "apply_network_plugin") }}
