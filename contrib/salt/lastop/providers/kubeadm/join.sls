{% from "lastop/action.jinja" import leader, node %}
{% from "lastop/providers/kubeadm/kubeadm.jinja" import on %}

{#- Anyone with a token for salt-api can read the event bus, so the join token crosses it sealed. #}
{{ on([node["minion"]], "prepare_node", output="certificate") }}
{{ on([leader["minion"]], "issue_token", output="sealed") }}
{{ on([node["minion"]], "join") }}
