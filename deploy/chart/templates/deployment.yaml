{{- $v := .Values }}
{{- range $name, $shard := include "lastop.shards" . | fromJson }}
{{- if $v.podDisruptionBudget.enabled }}
  {{- $changes := dict "metadata" (dict "name" $name) "spec" (dict "selector" (dict "matchLabels" $shard.labels)) }}
  {{- include "lastop.file" (list $ "manifests/disruption-budget.yaml" $changes) }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "lastop.labels" $ | nindent 4 }}
spec:
  replicas: {{ $v.replicas }}
  selector:
    matchLabels: {{ toJson $shard.labels }}
  template:
    metadata:
      labels: {{ merge (dict) $shard.labels $v.podLabels | toJson }}
      annotations: {{ merge (dict) $v.podAnnotations (dict "kubectl.kubernetes.io/default-container" "lastop") | toJson }}
    spec:
      serviceAccountName: {{ $v.serviceAccount.name | quote }}
      terminationGracePeriodSeconds: 15
      securityContext: {{ toJson $v.podSecurityContext }}
      {{- range $field, $value := pick $v "affinity" "hostAliases" "imagePullSecrets" "nodeSelector" "priorityClassName" "tolerations" }}
      {{- if $value }}
      {{ $field }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        {{- range $v.topologySpreadConstraints }}
        - {{ toJson . }}
        {{- else }}
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{ toJson $shard.labels }}
        {{- end }}
      containers:
        - name: lastop
          image: {{ print $v.image.repository (empty $v.image.digest | ternary (print ":" $v.image.tag) (print "@" $v.image.digest)) | quote }}
          {{- with $v.image.pullPolicy }}
          imagePullPolicy: {{ . }}
          {{- end }}
          args:
            - run
            - --leader-elect
            - --leader-election-id={{ $name }}
            - --metrics-bind-address=:8080
            - --health-probe-bind-address=:8081
            - --log-encoding=json
            {{- with $shard.selector }}
            - {{ print "--watch-namespace-selector=" . | quote }}
            {{- end }}
            {{- if ne $shard.controllers "catalog,osm,salt,services" }}
            - --controllers={{ $shard.controllers }}
            {{- end }}
            {{- if ne (join "," $v.bundleRoles) "edit" }}
            - {{ print "--bundle-roles=" (join "," $v.bundleRoles) | quote }}
            {{- end }}
            {{- if $v.gitSync.enabled }}
            - --source-root={{ $v.gitSync.namespace }}=/git
            {{- end }}
            {{- if $v.brokerApi.enabled }}
            - --broker-bind-address=:8443
            - --broker-namespace={{ $v.brokerApi.namespace }}
            - --broker-credentials=/etc/lastop/broker-credentials
            - --broker-cert-dir=/etc/lastop/broker-tls
            {{- with $v.brokerApi.targetSelector }}
            - {{ print "--broker-target-selector=" . | quote }}
            {{- end }}
            {{- with $v.brokerApi.bundleSelector }}
            - {{ print "--broker-bundle-selector=" . | quote }}
            {{- end }}
            {{- end }}
            {{- if $v.console.enabled }}
            - --console-bind-address=:8082
            {{- range $v.console.hosts }}
            - {{ print "--console-host=" . | quote }}
            {{- end }}
            {{- if $v.console.tlsSecret }}
            - --console-tls-cert-file=/etc/lastop/console-tls/tls.crt
            - --console-tls-key-file=/etc/lastop/console-tls/tls.key
            {{- end }}
            {{- end }}
            {{- if $v.webhook.enabled }}
            - --webhook-bind-address=:9292
            {{- end }}
            {{- range $v.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- with $v.extraEnv }}
          env: {{ toJson . }}
          {{- end }}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: probes, containerPort: 8081}
            {{- if $v.brokerApi.enabled }}
            - {name: broker, containerPort: 8443}
            {{- end }}
            {{- if $v.console.enabled }}
            - {name: console, containerPort: 8082}
            {{- end }}
            {{- if $v.webhook.enabled }}
            - {name: webhook, containerPort: 9292}
            {{- end }}
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            periodSeconds: 5
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          resources: {{ toJson $v.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- if $v.gitSync.enabled }}
            - {name: git, mountPath: /git, readOnly: true}
            {{- end }}
            {{- if $v.brokerApi.enabled }}
            - {name: broker-credentials, mountPath: /etc/lastop/broker-credentials, readOnly: true}
            - {name: broker-tls, mountPath: /etc/lastop/broker-tls, readOnly: true}
            {{- end }}
            {{- if and $v.console.enabled $v.console.tlsSecret }}
            - {name: console-tls, mountPath: /etc/lastop/console-tls, readOnly: true}
            {{- end }}
            {{- range $v.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
        {{- with $v.gitSync }}
        {{- if .enabled }}
        - name: git-sync
          image: {{ quote .image }}
          args:
            - {{ required "gitSync.repo is needed with gitSync.enabled" .repo | print "--repo=" | quote }}
            - {{ print "--ref=" .ref | quote }}
            - --root=/git
            - --link=current
            - --period={{ .period }}
            - --max-failures=-1
            {{- range .extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- with .extraEnv }}
          env: {{ toJson . }}
          {{- end }}
          resources: {{ toJson .resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: git, mountPath: /git}
            - {name: git-sync-tmp, mountPath: /tmp}
            {{- range .extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
        {{- end }}
        {{- end }}
      volumes:
        - {name: tmp, emptyDir: {}}
        {{- if $v.gitSync.enabled }}
        - {name: git, emptyDir: {}}
        - {name: git-sync-tmp, emptyDir: {}}
        {{- end }}
        {{- if $v.brokerApi.enabled }}
        - {name: broker-credentials, secret: {secretName: {{ quote $v.brokerApi.credentialsSecret }}}}
        - {name: broker-tls, secret: {secretName: {{ quote $v.brokerApi.tlsSecret }}}}
        {{- end }}
        {{- if and $v.console.enabled $v.console.tlsSecret }}
        - {name: console-tls, secret: {secretName: {{ quote $v.console.tlsSecret }}}}
        {{- end }}
        {{- range $v.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
{{- end }}
