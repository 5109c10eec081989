apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: lastop
  namespace: lastop-system
  labels: {app.kubernetes.io/part-of: lastop}
spec:
  # The alerts look for job="lastop".
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels: {app.kubernetes.io/component: metrics, app.kubernetes.io/name: lastop}
  endpoints:
    - {port: metrics, interval: 30s}
