apiVersion: v1
kind: Service
metadata:
  name: lastop-webhook
  namespace: lastop-system
  labels: {app.kubernetes.io/part-of: lastop}
spec:
  selector: {app.kubernetes.io/name: lastop}
  ports:
    - {name: http, port: 80, targetPort: webhook}
