{% from "lastop/action.jinja" import leader, outputs, shell %}
{% from "lastop/providers/kubeadm/kubeadm.jinja" import kubeconfig, unseal %}

{% call shell("install the kubeconfig", SEALED=outputs["sealed"][leader["minion"]], KUBECONFIG=kubeconfig) %}
{{ unseal }}
unseal >"$WORK/sealed/kubeconfig"
install -D -m 600 --backup=numbered -- "$WORK/sealed/kubeconfig" "$KUBECONFIG"
{% endcall %}
