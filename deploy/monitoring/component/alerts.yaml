apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: lastop
  namespace: lastop-system
  labels: {app.kubernetes.io/part-of: lastop}
spec:
  groups:
    - name: lastop
      rules:
        - alert: LastopDown
          expr: absent(up{job="lastop"} == 1)
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: No lastop pod can be scraped.
        - alert: LastopNoLeader
          expr: max by (name) (leader_election_master_status{job="lastop"}) == 0
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: No pod holds the Lease {{ $labels.name }}, so nothing is reconciled.
        - alert: LastopRestarting
          expr: max by (pod) (changes(process_start_time_seconds{job="lastop"}[30m])) > 2
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.pod }} keeps restarting."
        - alert: LastopApiErrors
          expr: >-
            sum(rate(rest_client_requests_total{job="lastop", code=~"401|403|429|5..|<error>"}[5m]))
            / sum(rate(rest_client_requests_total{job="lastop"}[5m])) > 0.1
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: More than a tenth of lastop's calls to the API server fail.
        - alert: LastopReconcileErrors
          expr: >-
            sum by (controller) (rate(controller_runtime_reconcile_errors_total{job="lastop"}[10m]))
            / sum by (controller) (rate(controller_runtime_reconcile_total{job="lastop"}[10m])) > 0.5
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: Most reconciles of {{ $labels.controller }} fail.
        - alert: LastopReconcileStuck
          expr: max by (name) (workqueue_longest_running_processor_seconds{job="lastop"}) > 3600
          labels: {severity: warning}
          annotations:
            summary: A reconcile of {{ $labels.name }} has run for more than an hour.
        - alert: LastopQueueSlow
          expr: >-
            sum by (name) (rate(workqueue_queue_duration_seconds_sum{job="lastop"}[10m]))
            / sum by (name) (rate(workqueue_queue_duration_seconds_count{job="lastop"}[10m])) > 60
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: Work for {{ $labels.name }} waits more than a minute for a worker.
