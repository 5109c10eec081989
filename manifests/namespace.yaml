apiVersion: v1
kind: Namespace
metadata:
  name: lastop-system
  labels:
    lastop.dev/holds-state: "true"
    pod-security.kubernetes.io/enforce: restricted
