apiVersion: lastop.dev/v1alpha1
kind: ServiceInstance
metadata:
  name: hello
spec:
  offering: hello-apb
  parameters:
    message: Hello from a ServiceInstance
