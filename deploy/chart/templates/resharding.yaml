{{- /*
Each shard has a Lease of its own. If the shards changed in a rollout, an old leader and a new one
would both serve some namespaces.
*/}}
{{- if and .Release.IsUpgrade .Values.replicas }}
  {{- $shards := include "lastop.shards" . | fromJson }}
  {{- range (lookup "v1" "Pod" .Release.Namespace "").items }}
    {{- $isOurs := eq (dig "metadata" "labels" "app.kubernetes.io/name" "" .) "lastop" }}
    {{- if and $isOurs (has .status.phase (list "Pending" "Running")) }}
      {{- $flags := dict }}
      {{- range .spec.containers }}
        {{- range .args }}
          {{- $flag := regexSplit "=" . 2 }}
          {{- $_ := set $flags (first $flag) (last $flag) }}
        {{- end }}
      {{- end }}
      {{- $shard := get $shards (get $flags "--leader-election-id") }}
      {{- if not (and $shard (eq $shard.selector (get $flags "--watch-namespace-selector"))) }}
        {{- fail (printf "shards would change while the pod %s runs; upgrade with replicas=0 first, and wait for the pods to go" .metadata.name) }}
      {{- end }}
    {{- end }}
  {{- end }}
{{- end }}
