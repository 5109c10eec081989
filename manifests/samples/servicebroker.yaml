# Someone else's broker. The Secret has username and password, and ca.crt if that is needed.
apiVersion: lastop.dev/v1alpha1
kind: ServiceBroker
metadata:
  name: cloud
spec:
  url: https://broker.example
  secretRef: {namespace: lastop-system, name: cloud-broker}
