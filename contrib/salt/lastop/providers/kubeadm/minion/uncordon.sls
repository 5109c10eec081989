{% from "lastop/action.jinja" import node, settings, shell %}
{% from "lastop/providers/kubeadm/kubeadm.jinja" import kubeconfig %}

{#- The version shows that it is the new kubelet that says Ready. Polling rides out a restart of the
    API server, which would end a `kubectl wait`. #}
{% call shell("wait for the node", KUBECONFIG=kubeconfig, LIMIT=settings.get("readySeconds", "") | int(300)) %}
fields='jsonpath={.status.nodeInfo.kubeletVersion} {.status.conditions[?(@.type=="Ready")].status}'
until [[ $(kubectl get node --request-timeout 10s --output "$fields" -- "$NODE") == "v$VERSION True" ]]; do
  ((SECONDS < LIMIT)) || { echo "$NODE is not Ready at $VERSION after $LIMIT seconds" >&2; exit 1; }
  sleep 2
done
{%- if not node.get("keepCordoned") %}
kubectl uncordon -- "$NODE"
kubectl annotate node -- "$NODE" lastop.dev/upgrading-
{%- endif %}
{% endcall %}
