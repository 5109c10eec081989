apiVersion: v1
kind: Service
metadata:
  name: lastop-broker
  namespace: lastop-system
  labels: {app.kubernetes.io/part-of: lastop}
spec:
  selector: {app.kubernetes.io/name: lastop}
  ports:
    - {name: https, port: 443, targetPort: broker}
