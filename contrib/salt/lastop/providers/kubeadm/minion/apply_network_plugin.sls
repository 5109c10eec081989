{% from "lastop/action.jinja" import cluster, shell %}
{% from "lastop/providers/kubeadm/kubeadm.jinja" import admin_kubeconfig %}

{% set plugin = cluster["networkPlugin"] %}
{% set manifest = "/etc/kubernetes/lastop-network-plugin.yaml" %}

fetch the manifest:
  file.managed:
    - name: {{ manifest }}
    {%- if "source" not in plugin %}
    - contents_pillar: lastop:manifest
    {%- else %}
    - source: {{ plugin["source"] | json }}
    {%- endif %}
    {%- if "sha256" in plugin %}
    - source_hash: sha256={{ plugin["sha256"] }}
    {%- endif %}
    - mode: "0600"
    - show_changes: false
    - failhard: true

{#- Salt ignores source_hash for salt://. And on the server's side, since some plugins' CRDs are too
    large for kubectl's annotation. #}
{% call shell("kubectl apply", KUBECONFIG=admin_kubeconfig, MANIFEST=manifest, SHA256=plugin.get("sha256", "")) %}
[[ -z $SHA256 ]] || sha256sum --check --quiet <<<"$SHA256  $MANIFEST"
kubectl apply --server-side --force-conflicts --filename "$MANIFEST"
{% endcall %}
