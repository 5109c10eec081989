{% from "lastop/action.jinja" import action, shell %}
{% from "lastop/providers/ssh/ssh.jinja" import remote %}

{% call shell("log in to each node", NODES=action["nodes"] | rejectattr("silent", "defined") | map(attribute="name") | join(" ")) %}
{{ remote }}
for name in $LEADER $NODES; do
  on "$name" kubeadm version --output=short
done
{% endcall %}
