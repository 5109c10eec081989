apiVersion: v1
kind: Pod
metadata:
  name: peers
  labels: {app: peers}
spec:
  terminationGracePeriodSeconds: 0
  containers:
    - name: git
      image: localhost/lastop-demo:dev
      args: [git]
      readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1}
    - name: osm
      image: localhost/lastop-demo:dev
      args: [osm]
      readinessProbe: {tcpSocket: {port: 9999}, periodSeconds: 1}
    - name: salt
      image: localhost/lastop-demo:dev
      args: [salt]
      env:
        - {name: PASSWORD, valueFrom: {secretKeyRef: {name: salt, key: password}}}
      readinessProbe: {tcpSocket: {port: 8000}, periodSeconds: 1}
---
apiVersion: v1
kind: Service
metadata: {name: peers}
spec:
  selector: {app: peers}
  ports:
    - {name: git, port: 8080}
    - {name: osm, port: 9999}
    - {name: salt, port: 8000}
---
apiVersion: v1
kind: Secret
metadata: {name: salt}
stringData: {username: lastop, password: demo-only}
