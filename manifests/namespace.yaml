apiVersion: v1
kind: Namespace
metadata:
  name: lastop-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
