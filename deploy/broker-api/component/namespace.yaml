# Holds a resource for each request. Services that name no namespace of their own run here too.
apiVersion: v1
kind: Namespace
metadata:
  name: lastop-broker
  labels:
    app.kubernetes.io/part-of: lastop
    lastop.dev/holds-state: "true"
    pod-security.kubernetes.io/enforce: baseline
