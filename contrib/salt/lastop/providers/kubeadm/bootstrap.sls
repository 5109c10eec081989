{% from "lastop/action.jinja" import action, leader, management %}
{% from "lastop/providers/kubeadm/kubeadm.jinja" import on %}

{{ on([leader["minion"]], "initialise") }}

{#- A control plane has a kubeconfig of its own. #}
{% if management[0] not in action["controlPlanes"] | map(attribute="minion") %}
{{ on(management, "prepare_management_node", output="certificate") }}
{{ on([leader["minion"]], "send_kubeconfig", output="sealed") }}
{{ on(management, "receive_kubeconfig") }}
{% endif %}
