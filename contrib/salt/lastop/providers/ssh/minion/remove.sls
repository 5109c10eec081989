{% from "lastop/action.jinja" import node, shell %}
{% from "lastop/providers/kubeadm/kubeadm.jinja" import kubeconfig %}
{% from "lastop/providers/ssh/ssh.jinja" import remote %}

{% call shell("kubeadm reset", KUBECONFIG=kubeconfig, SILENT=node.get("silent", "")) %}
{{ remote }}
[[ -z $SILENT ]] || { echo "the ssh provider cannot remove a silent node" >&2; exit 1; }
kubectl drain --ignore-daemonsets --delete-emptydir-data --timeout="${DRAIN_TIMEOUT}s" -- "$NODE"
on "$NODE" kubeadm reset --force
kubectl delete node --ignore-not-found -- "$NODE"
{% endcall %}
