{% from "lastop/action.jinja" import node, settings, shell %}
{% from "lastop/providers/kubeadm/kubeadm.jinja" import packages %}

include:
  - .repository

{{ packages(["kubeadm"]) }}

{% call shell("kubeadm upgrade", IGNORED=settings.get("ignorePreflightErrors", "")) %}
kubeadm upgrade {{ 'apply --yes "v$VERSION"' if node.get("first") else "node" }} ${IGNORED:+"--ignore-preflight-errors=$IGNORED"}
{% endcall %}
