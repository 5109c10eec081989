{% from "lastop/action.jinja" import action, cluster, leader, settings, shell %}

include:
  - .install

{#- kubeadm always makes a join token here. Nobody sees it, and it expires at once. #}
{% call shell("kubeadm init",
  ENDPOINT=action["endpoint"],
  ADDRESS=leader["address"] if leader.get("fixedAddress") else "",
  PODS=cluster.get("podSubnet", ""),
  SERVICES=cluster.get("serviceSubnet", ""),
  IMAGES=settings.get("imageRepository", ""),
  RUNTIME=settings.get("criSocket", ""),
  IGNORED=settings.get("ignorePreflightErrors", "")) %}
kubeadm init --kubernetes-version="v$VERSION" --node-name="$LEADER" \
  --control-plane-endpoint="$ENDPOINT" --skip-token-print --token-ttl=1m \
  ${ADDRESS:+"--apiserver-advertise-address=$ADDRESS"} \
  ${PODS:+"--pod-network-cidr=$PODS"} ${SERVICES:+"--service-cidr=$SERVICES"} \
  ${IMAGES:+"--image-repository=$IMAGES"} ${RUNTIME:+"--cri-socket=$RUNTIME"} \
  ${IGNORED:+"--ignore-preflight-errors=$IGNORED"}
{% endcall %}
