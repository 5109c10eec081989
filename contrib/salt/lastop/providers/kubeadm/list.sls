{% from "lastop/action.jinja" import shell %}
{% from "lastop/providers/kubeadm/kubeadm.jinja" import kubeconfig %}

{#- A template, since whole Node objects soon pass the size limit of Salt's events. #}
{% set template %}{% raw %}
{{- range .items -}}
{"name": {{printf "%q" .metadata.name}}
, "machineID": {{printf "%q" .status.nodeInfo.machineID}}
, "version": {{printf "%q" .status.nodeInfo.kubeletVersion}}
, "cordoned": {{if .spec.unschedulable}}true{{else}}false{{end}}
{{- range $key, $_ := .metadata.labels}}{{if eq $key "node-role.kubernetes.io/control-plane"}}, "role": "control-plane"{{end}}{{end}}
{{- range $key, $_ := .metadata.annotations}}{{if eq $key "lastop.dev/upgrading"}}, "upgrading": true{{end}}{{end}}
{{- range .status.conditions}}{{if eq .type "Ready"}}, "ready": {{eq .status "True"}}{{end}}{{end}}
{{- $address := ""}}
{{- range .status.addresses}}{{if and (eq .type "InternalIP") (not $address)}}{{$address = .address}}{{end}}{{end -}}
, "address": {{printf "%q" $address}}}{{"\n"}}
{{- end -}}
{% endraw %}{% endset %}

{% call shell("output", KUBECONFIG=kubeconfig, TEMPLATE=template | replace("\n", "")) %}
[[ -e $KUBECONFIG ]] || { echo "there is no kubeconfig at $KUBECONFIG" >&2; exit 66; }
kubectl get nodes --request-timeout 30s --output go-template --template "$TEMPLATE"
{% endcall %}
