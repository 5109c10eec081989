apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: lastop, namespace: lastop-system}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: lastop}
