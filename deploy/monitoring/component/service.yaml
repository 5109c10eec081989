apiVersion: v1
kind: Service
metadata:
  name: lastop-metrics
  namespace: lastop-system
  labels:
    app.kubernetes.io/component: metrics
    app.kubernetes.io/name: lastop
    app.kubernetes.io/part-of: lastop
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: lastop}
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
