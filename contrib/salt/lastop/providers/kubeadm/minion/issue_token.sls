{% from "lastop/action.jinja" import action, node, outputs, settings, shell %}
{% from "lastop/providers/kubeadm/kubeadm.jinja" import admin_kubeconfig, seal %}

{% set configuration = {
  "apiVersion": "kubeadm.k8s.io/" ~ ("v1beta4" if action["version"].split(".")[1] | int >= 31 else "v1beta3"),
  "kind": "JoinConfiguration",
  "nodeRegistration": {
    "name": node["name"],
    "criSocket": settings.get("criSocket", ""),
    "ignorePreflightErrors": settings.get("ignorePreflightErrors", "").split(",") | select | list,
  },
} %}

{#- Prints the node's JoinConfiguration, sealed. No secret is ever a command's argument. #}
{% call shell("output",
  CERTIFICATE=outputs["certificate"][node["minion"]],
  CONFIGURATION=configuration | yaml(false),
  ADDRESS=node["address"] if node.get("fixedAddress") else "",
  KUBECONFIG=admin_kubeconfig) %}
{{ seal }}
command=$(kubeadm token create --ttl=15m --description="lastop $ACTION_ID" --print-join-command)
read -r _ _ endpoint _ token _ hash <<<"$command"
CONFIGURATION+="
discovery:
  bootstrapToken: {apiServerEndpoint: '$endpoint', token: '$token', caCertHashes: ['$hash']}"

if [[ $ROLE == control-plane ]]; then
  cluster=$(kubectl --namespace kube-system get configmap kubeadm-config --output 'jsonpath={.data.ClusterConfiguration}')
  key=$(kubeadm init phase upload-certs --upload-certs --config=<(echo "$cluster") | tail -n 1)
  CONFIGURATION+="
controlPlane: {certificateKey: '$key', localAPIEndpoint: {advertiseAddress: '$ADDRESS'}}"
fi
seal "$CONFIGURATION"
{% endcall %}
