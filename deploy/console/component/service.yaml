# Every replica serves the console, leader or not.
apiVersion: v1
kind: Service
metadata:
  name: lastop-console
  namespace: lastop-system
  labels: {app.kubernetes.io/part-of: lastop}
spec:
  selector: {app.kubernetes.io/name: lastop}
  ports:
    - {name: console, port: 8082, targetPort: console}
