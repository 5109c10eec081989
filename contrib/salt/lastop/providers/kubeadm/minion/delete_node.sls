{% from "lastop/action.jinja" import shell %}
{% from "lastop/providers/kubeadm/kubeadm.jinja" import kubeconfig %}

{% call shell("kubectl delete", KUBECONFIG=kubeconfig) %}
kubectl delete node --ignore-not-found -- "$NODE"
{% endcall %}
