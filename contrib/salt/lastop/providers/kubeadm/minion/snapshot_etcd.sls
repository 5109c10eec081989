{% from "lastop/action.jinja" import settings, shell %}
{% from "lastop/providers/kubeadm/kubeadm.jinja" import etcdctl %}

{#- Saved first where etcd's pod can write too. #}
{% call shell("etcdctl snapshot save",
  DIRECTORY=settings.get("snapshotDirectory", "/var/backups/lastop"),
  EXTERNAL=settings.get("externalEtcd", "false")) %}
{{ etcdctl }}
[[ $EXTERNAL != true ]] || exit 0
snapshot=etcd-$ACTION_ID.db
etcd_control snapshot save "/var/lib/etcd/$snapshot"
mkdir -p -- "$DIRECTORY"
mv -- "/var/lib/etcd/$snapshot" "$DIRECTORY/"
{% endcall %}
