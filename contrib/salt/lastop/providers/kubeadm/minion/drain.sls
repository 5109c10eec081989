{% from "lastop/action.jinja" import action, node, shell %}
{% from "lastop/providers/kubeadm/kubeadm.jinja" import kubeconfig %}

{#- The annotation tells a repeat that this cordon is an upgrade's, and not an administrator's. #}
{% call shell("kubectl drain", KUBECONFIG=kubeconfig) %}
{%- if action["type"] == "UpgradeNode" and not node.get("keepCordoned") %}
kubectl annotate node --overwrite -- "$NODE" "lastop.dev/upgrading=$VERSION"
{%- endif %}
kubectl drain --ignore-daemonsets --delete-emptydir-data --timeout="${DRAIN_TIMEOUT}s" \
  {% if node.get("silent") %}--skip-wait-for-delete-timeout=1 {% endif %}-- "$NODE"
{% endcall %}
