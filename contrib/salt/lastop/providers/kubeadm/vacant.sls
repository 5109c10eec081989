{% from "lastop/action.jinja" import shell %}

{% call shell("belong to no cluster") %}
if [[ -e /etc/kubernetes/kubelet.conf ]]; then
  echo "it is in a cluster already; adopt that, or run kubeadm reset" >&2
  exit 1
fi
{% endcall %}
