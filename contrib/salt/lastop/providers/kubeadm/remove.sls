{% from "lastop/action.jinja" import leader, management, node %}
{% from "lastop/providers/kubeadm/kubeadm.jinja" import on %}

{{ on(management, "drain") }}
{% if not node.get("silent") %}
{{ on([node["minion"]], "reset") }}
{% elif node["role"] == "control-plane" %}
{{ on([leader["minion"]], "remove_etcd_member") }}
{% endif %}
{{ on(management, "delete_node") }}
