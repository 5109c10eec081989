{% from "lastop/action.jinja" import shell %}
{% from "lastop/providers/kubeadm/kubeadm.jinja" import etcdctl %}

{#- What `kubeadm reset` would have done on the node. #}
{% call shell("etcdctl member remove") %}
{{ etcdctl }}
[[ -e /etc/kubernetes/manifests/etcd.yaml ]] || exit 0
member=$(etcd_control member list | awk -F ', ' '$3 "" == ENVIRON["NODE"] "" { print $1 }')
[[ -z $member ]] || etcd_control member remove "$member"
{% endcall %}
