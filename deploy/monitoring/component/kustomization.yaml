# Scraping and alerts, for a cluster that has the Prometheus Operator. See docs/operating.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - service.yaml
  - service-monitor.yaml
  - alerts.yaml
