{% from "lastop/action.jinja" import leader, outputs, shell %}
{% from "lastop/providers/kubeadm/kubeadm.jinja" import unseal %}

{% call shell("kubeadm join", SEALED=outputs["sealed"][leader["minion"]]) %}
{{ unseal }}
unseal >"$WORK/sealed/join.yaml"
kubeadm join --config="$WORK/sealed/join.yaml"
{% endcall %}
